#include "collector/udp_notif/reassembler.hpp"

#include <algorithm>
#include <utility>

#include "base/units.hpp"

namespace hello::server::udp_notif {
namespace {

using Fit = Segments::Fit;
using State = Message::State;

constexpr Duration kLookalikeTimeout = std::chrono::seconds(1);
constexpr std::size_t kMostRemembered = 16'384;
constexpr std::size_t kMostTopBitSenders = 4096;
constexpr std::size_t kLargestKept = 512 * kKiB;

/// An entry's nodes in an `AgingMap`, with the allocator's overhead.
constexpr std::size_t kEntrySize = 400;

std::size_t remembered_size(const std::vector<std::uint64_t>& digests) {
  return kEntrySize + digests.size() * sizeof(std::uint64_t);
}

constexpr unsigned kTopBit = 0x8000;

unsigned field_of(const Datagram& segment) {
  return segment.segment_number * 2U + (segment.is_last ? 1U : 0U);
}

MessageKey sender_of(const MessageKey& key) {
  return {key.source, key.publisher_id};
}

}  // namespace

void Reassembler::add(const Source& source, const Datagram& datagram, TimePoint now) {
  const MessageKey key{source, datagram.publisher_id, datagram.message_id};
  if (datagram.is_segment) {
    expire(now);
    add_segment(key, datagram, now);
    return keep_within_limit();
  }
  const bool fits = datagram.payload.size() <= limits_.message_size;
  on_message_({fits ? State::kWhole : State::kTooLarge, key, datagram.format, 1, now,
               fits ? datagram.payload : std::string_view()});
}

bool Reassembler::uses_top_bit(const MessageKey& key, const Datagram& segment) {
  const Assembly* const assembly = unfinished_.find(key);
  if (assembly != nullptr ? assembly->uses_top_bit : top_bit_senders_.find(sender_of(key)) != nullptr)
    return true;
  const auto first = assembly != nullptr ? assembly->segments.only_first() : std::nullopt;
  const unsigned field = field_of(segment);
  // By the standard, this would be one of a message's first segments to come, and number 16,384 or more.
  if (field >= kTopBit) return field - kTopBit < 4096 && (assembly == nullptr || first);
  // By the standard, this would be a whole message with the same id, and so begin with the same envelope.
  constexpr std::size_t kCompared = 8;
  return field == 1 && first && !segment.payload.starts_with(first->substr(0, kCompared));
}

/// Only a message's last segment has a size of its own, which tells it from one that has overtaken others.
bool Reassembler::ends_short(const MessageKey& key, const Segments& segments) {
  const std::size_t last = segments.size_of(segments.highest_number());
  if (segments.count() > 1) return last != segments.size_of(0);
  const std::size_t* const full = top_bit_senders_.find(sender_of(key));
  return full == nullptr || last != *full;
}

void Reassembler::add_segment(const MessageKey& key, Datagram segment, TimePoint now) {
  const bool is_by_top_bit = uses_top_bit(key, segment);
  if (const unsigned field = field_of(segment); is_by_top_bit) {
    segment.segment_number = static_cast<std::uint16_t>(field % kTopBit);
    segment.is_last = field >= kTopBit;
  }
  const std::uint64_t digest = digest_of(segment);
  const Finished* const earlier = finished_.find(key);
  const bool is_lookalike = earlier != nullptr && segment.segment_number < earlier->digests.size() &&
                            earlier->digests[segment.segment_number] == digest;
  Assembly* assembly = unfinished_.find(key);
  if (assembly == nullptr) {
    if (is_lookalike) return add_lookalike(key, segment, digest, now);
    assembly = &begin_message(key, segment, digest, now);
  } else if (const Fit fit = assembly->segments.fit(segment, digest); fit != Fit::kNew) {
    if (fit == Fit::kRepeat || is_lookalike)
      return on_message_({State::kDuplicate, key, segment.format, 1, now});
    conclude(key, now);
    assembly = &begin_message(key, segment, digest, now);
  }
  assembly->uses_top_bit = is_by_top_bit;
  store(*assembly, segment, digest);
  const Segments& segments = assembly->segments;
  if (segments.is_complete() ||
      (is_by_top_bit && segments.is_complete_by_standard() && ends_short(key, segments)))
    finish(key, now);
}

void Reassembler::add_lookalike(const MessageKey& key, const Datagram& segment, std::uint64_t digest,
                                TimePoint now) {
  Assembly* lookalike = lookalikes_.find(key);
  if (lookalike == nullptr) {
    lookalike = &lookalikes_.renew(key);
    lookalike->began = now;
  }
  if (lookalike->segments.fit(segment, digest) != Fit::kNew)
    return on_message_({State::kDuplicate, key, segment.format, 1, now});
  store(*lookalike, segment, digest);
  if (lookalike->segments.is_complete()) give_up(lookalikes_, key, State::kDuplicate);
}

Reassembler::Assembly& Reassembler::begin_message(const MessageKey& key, const Datagram& segment,
                                                  std::uint64_t digest, TimePoint now) {
  Assembly& assembly = unfinished_.renew(key);
  const Assembly* const lookalike = lookalikes_.find(key);
  const Finished* const earlier = finished_.find(key);
  // Joining a late repeat to another message would store what nobody sent. So lookalikes are taken for this
  // message's beginning only if nothing with this key has come out of order.
  if (lookalike != nullptr && earlier != nullptr && earlier->was_in_order &&
      lookalike->segments.is_in_order() && segment.segment_number == lookalike->segments.count() &&
      lookalike->segments.fit(segment, digest) == Fit::kNew) {
    assembly = lookalikes_.take(key);
  } else {
    if (lookalike != nullptr) give_up(lookalikes_, key, State::kDuplicate);
    assembly.segments = std::exchange(spare_, {});
  }
  assembly.began = now;
  return assembly;
}

void Reassembler::store(Assembly& assembly, const Datagram& segment, std::uint64_t digest) {
  assembly.segments.add(segment, digest, limits_.message_size);
  memory_size_ -= assembly.counted_size;
  assembly.counted_size = kEntrySize + assembly.segments.memory_size();
  memory_size_ += assembly.counted_size;
}

void Reassembler::finish(const MessageKey& key, TimePoint now) {
  Assembly assembly = unfinished_.take(key);
  Segments& segments = assembly.segments;
  memory_size_ -= assembly.counted_size;
  if (!segments.is_complete()) {
    segments.renumber_by_standard();
    // So that a repeat of one of these segments is read as they were.
    if (top_bit_senders_.find(sender_of(key)) != nullptr) top_bit_senders_.take(sender_of(key));
  } else if (assembly.uses_top_bit && segments.count() > 1) {
    top_bit_senders_.renew(sender_of(key)) = segments.size_of(0);
  }
  if (finished_.find(key) != nullptr) forget(key);
  Finished& finished = finished_.renew(key);
  finished = {segments.digests_by_number(), segments.is_in_order(), now};
  memory_size_ += remembered_size(finished.digests);

  const bool fits = !segments.is_too_large();
  on_message_({fits ? State::kWhole : State::kTooLarge, key, segments.format(), segments.count(),
               assembly.began, fits ? segments.join(joined_) : std::string_view()});
  if (joined_.capacity() > kLargestKept) std::string().swap(joined_);
  if (segments.memory_size() > std::min(kLargestKept, limits_.memory_size / 16)) return;
  segments.clear();
  spare_ = std::move(segments);
}

void Reassembler::conclude(MessageKey key, TimePoint now) {
  const Assembly& assembly = *unfinished_.find(key);
  if (assembly.uses_top_bit && assembly.segments.is_complete_by_standard()) return finish(key, now);
  give_up(unfinished_, key, State::kIncomplete);
}

void Reassembler::give_up(Assemblies& assemblies, MessageKey key, State state) {
  const Assembly assembly = assemblies.take(key);
  const Segments& segments = assembly.segments;
  memory_size_ -= assembly.counted_size;
  if (state != State::kDuplicate && segments.is_too_large()) state = State::kTooLarge;
  on_message_({state, key, segments.format(), segments.count(), assembly.began});
}

void Reassembler::forget(const MessageKey& key) {
  memory_size_ -= remembered_size(finished_.take(key).digests);
}

void Reassembler::keep_within_limit() {
  if (top_bit_senders_.size() > kMostTopBitSenders) top_bit_senders_.take(top_bit_senders_.oldest().first);
  if (finished_.size() > kMostRemembered) forget(finished_.oldest().first);
  while (memory_size_ > limits_.memory_size) {
    if (!lookalikes_.empty()) {
      give_up(lookalikes_, lookalikes_.oldest().first, State::kDuplicate);
    } else if (!finished_.empty()) {
      forget(finished_.oldest().first);
    } else {
      give_up(unfinished_, unfinished_.oldest().first, State::kEvicted);
    }
  }
}

void Reassembler::expire(TimePoint now) {
  while (!unfinished_.empty() && oldest() + kTimeout <= now)
    conclude(unfinished_.oldest().first, oldest() + kTimeout);
  while (!lookalikes_.empty() && lookalikes_.oldest().second.began + kLookalikeTimeout <= now)
    give_up(lookalikes_, lookalikes_.oldest().first, State::kDuplicate);
  while (!finished_.empty() && finished_.oldest().second.time + kTimeout <= now)
    forget(finished_.oldest().first);
}

}  // namespace hello::server::udp_notif
