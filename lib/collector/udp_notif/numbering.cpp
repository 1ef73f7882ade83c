#include "collector/udp_notif/numbering.hpp"

#include <algorithm>
#include <utility>

namespace hello::server::udp_notif {
namespace {

constexpr std::size_t kMostSequences = 256;
constexpr std::size_t kMostStreams = 256;
constexpr std::size_t kMostGaps = 1024;

/// How far below the first id that was seen another may be, and still be taken for overtaken by it.
constexpr std::uint32_t kMostOvertaken = 64;

/// A new element, or in a full list the one that has been unused for longest.
template <typename Element>
Element& make_room(std::vector<Element>& list, std::size_t most) {
  if (list.size() < most) return list.emplace_back();
  return *std::min_element(list.begin(), list.end(),
                           [](const Element& a, const Element& b) { return a.used < b.used; });
}

}  // namespace

void Numbering::note(const Sighting& sighting) {
  ++notes_;
  Stream* const stream = sighting.is_identified ? &stream_of(sighting) : nullptr;
  const auto own = std::find_if(sequences_.begin(), sequences_.end(), [&](const Sequence& one) {
    return stream != nullptr && one.name == stream->sequence;
  });
  Sequence& sequence = own == sequences_.end() ? join_or_begin(sighting) : follow(*own, sighting);
  sequence.used = notes_;
  sequence.port = sighting.port;
  if (stream != nullptr) stream->sequence = sequence.name;

  // `merge` only marks what it has emptied, so that references stay valid until here.
  std::erase_if(sequences_, [](const Sequence& one) { return one.used == 0; });
  while (gaps_.size() > kMostGaps) {
    missed_ += gaps_.front().ids.size();
    gaps_.erase(gaps_.begin());
  }
}

std::uint64_t Numbering::settle(TimePoint time) {
  auto gap = gaps_.begin();
  for (; gap != gaps_.end() && gap->opened + kReorderTime <= time; ++gap) missed_ += gap->ids.size();
  gaps_.erase(gaps_.begin(), gap);
  if (gaps_.size() < gaps_.capacity() / 4) gaps_.shrink_to_fit();
  return std::exchange(missed_, 0);
}

Numbering::Stream& Numbering::stream_of(const Sighting& sighting) {
  for (Stream& stream : streams_) {
    if (stream.port != sighting.port || stream.subscription != sighting.subscription) continue;
    stream.used = notes_;
    return stream;
  }
  return make_room(streams_, kMostStreams) = {sighting.port, sighting.subscription, 0, notes_};
}

/// Places a message whose stream last drew from `own`, and returns the sequence that it belongs to.
Numbering::Sequence& Numbering::follow(Sequence& own, const Sighting& sighting) {
  const std::uint32_t id = sighting.id;
  if (id == own.ids.end) {
    ++own.ids.end;
    return own;
  }
  if (fill_gap(own, id)) return own;
  if (id - own.ids.end <= kLargestGap) return jump(own, sighting);
  const bool was_overtaken = sighting.time < own.began + kReorderTime &&
                             Range{own.ids.begin - kMostOvertaken, own.ids.begin}.has(id);
  return was_overtaken ? own : join_or_begin(sighting);
}

/// Places a message whose counter is not known: a stream's first, or its first after a restart.
Numbering::Sequence& Numbering::join_or_begin(const Sighting& sighting) {
  for (const bool needs_same_port : {true, false}) {
    for (Sequence& sequence : sequences_) {
      if (needs_same_port != (sequence.port == sighting.port)) continue;
      if (sequence.ids.end == sighting.id) {
        ++sequence.ids.end;
        return sequence;
      }
      if (sequence.ids.has(sighting.id) && fill_gap(sequence, sighting.id)) return sequence;
    }
  }
  return make_room(sequences_, kMostSequences) = {
             .name = notes_, .ids = {sighting.id, sighting.id + 1}, .began = sighting.time};
}

/// Places a message that is ahead of `own`.
Numbering::Sequence& Numbering::jump(Sequence& own, const Sighting& sighting) {
  const std::uint32_t id = sighting.id;
  Sequence& origin = true_origin(own, sighting);
  // A sequence that begins among the ids that were passed over is the same counter, seen in another stream.
  while (Sequence* const passed = first_passed(origin, id)) {
    open_gap(origin, passed->ids.begin, sighting.time);
    origin.ids.end = passed->ids.end;
    merge(*passed, origin);
    if (origin.ids.has(id)) {
      fill_gap(origin, id);
      return origin;
    }
  }
  open_gap(origin, id, sighting.time);
  origin.ids.end = id + 1;
  return origin;
}

Numbering::Sequence* Numbering::first_passed(const Sequence& own, std::uint32_t id) {
  Sequence* first = nullptr;
  Range passed{own.ids.end, id};
  for (Sequence& other : sequences_) {
    if (&other == &own || other.used == 0 || !passed.has(other.ids.begin)) continue;
    first = &other;
    passed.end = other.ids.begin;
  }
  return first;
}

/// The sequence from which a message has jumped. It is `own`, unless another that ends nearer to the message
/// may be the stream's counter.
Numbering::Sequence& Numbering::true_origin(Sequence& own, const Sighting& sighting) {
  // Streams without a subscription id cannot be told apart, and a lone id may have been a very late message.
  const bool is_unsure = !sighting.subscription || (own.ids.size() == 1 && own.ids.begin > 1);
  const Range passed{own.ids.end, sighting.id};
  Sequence* origin = &own;
  for (Sequence& other : sequences_) {
    if (!Range{origin->ids.end, sighting.id}.has(other.ids.end - 1) || passed.has(other.ids.begin)) continue;
    // Each has been passing over the other's ids, so they are one counter, and the gap was none.
    if (other.ids.end == sighting.id && other.latest_gap.has(own.ids.end - 1)) {
      std::erase_if(gaps_, [&](const Gap& gap) {
        return gap.sequence == other.name && other.latest_gap.has(gap.ids.begin);
      });
      merge(own, other);
      return other;
    }
    const bool may_be_its_restart = other.name > own.used && own.ids.size() > 1;
    if (other.port == sighting.port && (is_unsure || may_be_its_restart)) origin = &other;
  }
  return *origin;
}

void Numbering::merge(Sequence& from, Sequence& into) {
  for (Stream& stream : streams_) {
    if (stream.sequence == from.name) stream.sequence = into.name;
  }
  for (Gap& gap : gaps_) {
    if (gap.sequence == from.name) gap.sequence = into.name;
  }
  from.used = 0;
}

void Numbering::open_gap(Sequence& sequence, std::uint32_t end, TimePoint time) {
  if (end == sequence.ids.end) return;
  sequence.latest_gap = {sequence.ids.end, end};
  gaps_.push_back({sequence.name, sequence.latest_gap, time});
}

bool Numbering::fill_gap(const Sequence& sequence, std::uint32_t id) {
  const auto gap = std::find_if(gaps_.begin(), gaps_.end(), [&](const Gap& one) {
    return one.sequence == sequence.name && one.ids.has(id);
  });
  if (gap == gaps_.end()) return false;
  const Gap before{gap->sequence, {gap->ids.begin, id}, gap->opened};
  gap->ids.begin = id + 1;
  const auto place = gap->ids.size() == 0 ? gaps_.erase(gap) : gap;
  if (before.ids.size() != 0) gaps_.insert(place, before);
  return true;
}

}  // namespace hello::server::udp_notif
