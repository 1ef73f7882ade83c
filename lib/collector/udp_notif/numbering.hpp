#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/clock.hpp"

namespace hello::server::udp_notif {

/// How long a message may be overtaken by later ones before it counts as missed.
inline constexpr Duration kReorderTime = std::chrono::seconds(2);

/// An id further ahead than this is taken for a restart at a random number.
inline constexpr std::uint32_t kLargestGap = 100'000;

/// A message of which at least a part arrived.
struct Sighting {
  std::uint32_t id = 0;
  std::uint16_t port = 0;
  /// False if the body could not be read, or may be a repeat. The message then fills a gap but proves none.
  bool is_identified = true;
  std::optional<std::uint64_t> subscription;
  TimePoint time;
};

/// Finds the gaps in the message ids of one publisher.
///
/// A publisher may have one counter for all its subscriptions or one for each, on one source port or many,
/// and it does not say which. So this follows any number of sequences, and learns which one each stream (a
/// port and a subscription) draws from. Where the ids have an explanation without loss, it takes that one.
class Numbering {
 public:
  void note(const Sighting& sighting);

  /// Returns how many more messages are now known to be missed, given that all that began to arrive before
  /// `time` has been noted.
  std::uint64_t settle(TimePoint time);

  /// How many sequences, streams and gaps it holds. There are at most 256, 256 and 1,024.
  std::size_t size() const { return sequences_.size() + streams_.size() + gaps_.size(); }

 private:
  /// From `begin` up to but without `end`. Ids wrap round.
  struct Range {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;

    std::uint32_t size() const { return end - begin; }
    bool has(std::uint32_t id) const { return id - begin < size(); }
  };

  /// The ids that one counter has given since it started. `name` and `used` are values of `notes_`.
  struct Sequence {
    std::uint64_t name = 0;
    std::uint64_t used = 0;
    Range ids;
    Range latest_gap;
    std::uint16_t port = 0;
    TimePoint began;
  };

  struct Stream {
    std::uint16_t port = 0;
    std::optional<std::uint64_t> subscription;
    std::uint64_t sequence = 0;
    std::uint64_t used = 0;
  };

  /// Ids that were passed over, and may still come.
  struct Gap {
    std::uint64_t sequence = 0;
    Range ids;
    TimePoint opened;
  };

  Stream& stream_of(const Sighting& sighting);
  Sequence& follow(Sequence& own, const Sighting& sighting);
  Sequence& join_or_begin(const Sighting& sighting);
  Sequence& jump(Sequence& own, const Sighting& sighting);
  Sequence* first_passed(const Sequence& own, std::uint32_t id);
  Sequence& true_origin(Sequence& own, const Sighting& sighting);
  void merge(Sequence& from, Sequence& into);
  void open_gap(Sequence& sequence, std::uint32_t end, TimePoint time);
  bool fill_gap(const Sequence& sequence, std::uint32_t id);

  std::vector<Sequence> sequences_;
  std::vector<Stream> streams_;
  std::vector<Gap> gaps_;  ///< Oldest first.
  std::uint64_t notes_ = 0;
  std::uint64_t missed_ = 0;  ///< Since the last `settle`.
};

}  // namespace hello::server::udp_notif
