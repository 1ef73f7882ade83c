#include "collector/udp_notif/gap_counter.hpp"

namespace hello::server::udp_notif {
namespace {

std::size_t weight_of(const Numbering& numbering) {
  return numbering.size() == 0 ? 0 : 4 + numbering.size();
}

}  // namespace

void GapCounter::note(const Address& address, std::uint32_t publisher_id, const Sighting& sighting) {
  Numbering& numbering = publishers_.renew({address, publisher_id});
  size_ -= weight_of(numbering);
  numbering.note(sighting);
  size_ += weight_of(numbering);
  while (size_ > max_size_) {
    const Publisher silent = publishers_.oldest().first;
    Numbering forgotten = publishers_.take(silent);
    settle(silent, forgotten, kNever);
    size_ -= weight_of(forgotten);
  }
}

void GapCounter::settle(TimePoint time) {
  for (auto& [publisher, numbering] : publishers_) settle(publisher, numbering, time);
}

void GapCounter::settle(const Publisher& publisher, Numbering& numbering, TimePoint time) {
  size_ -= weight_of(numbering);
  const std::uint64_t missed = numbering.settle(time);
  size_ += weight_of(numbering);
  if (missed != 0) on_missed_(publisher.first, publisher.second, missed);
}

}  // namespace hello::server::udp_notif
