#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include "collector/udp_notif/aging_map.hpp"
#include "collector/udp_notif/numbering.hpp"
#include "collector/udp_notif/source.hpp"

namespace hello::server::udp_notif {

/// Counts the messages that publishers numbered but that never arrived. It has no clock or socket.
class GapCounter {
 public:
  /// Called with a publisher's address and id, and how many more of its messages are missed.
  using OnMissed = std::function<void(const Address&, std::uint32_t, std::uint64_t)>;

  /// Past `max_size`, as `size` counts it, the publisher that has been silent for longest is forgotten. The
  /// default is about 20 MB, and has room for 30,000 publishers with one subscription each.
  explicit GapCounter(OnMissed on_missed, std::size_t max_size = 200'000)
      : on_missed_(std::move(on_missed)), max_size_(max_size) {}

  void note(const Address& address, std::uint32_t publisher_id, const Sighting& sighting);

  /// Reports the gaps that are final, given that all that began to arrive before `time` has been noted.
  /// kNever reports all.
  void settle(TimePoint time);

  /// The publishers' sequences, streams and gaps, and four more for each publisher.
  std::size_t size() const { return size_; }

 private:
  using Publisher = std::pair<Address, std::uint32_t>;

  void settle(const Publisher& publisher, Numbering& numbering, TimePoint time);

  OnMissed on_missed_;
  std::size_t max_size_;
  AgingMap<Publisher, Numbering> publishers_;
  std::size_t size_ = 0;
};

}  // namespace hello::server::udp_notif
