#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "collector/intake.hpp"
#include "collector/udp_notif/figures.hpp"
#include "collector/udp_notif/gap_counter.hpp"
#include "collector/udp_notif/reassembler.hpp"
#include "collector/udp_notif/settings.hpp"

namespace hello::server::udp_notif {

/// Turns datagrams into notifications for the intake, and counts what became of each datagram exactly once.
/// For one event loop. The sink must be closed before this is destroyed.
class Receiver {
 public:
  Receiver(const CollectorContext& context, Figures& figures);

  void take(const Source& source, std::string_view bytes, TimePoint now);

  /// Gives up late messages, and counts the gaps that are final. Call it several times a second.
  void tick(TimePoint now);

  /// Whether any notification is still being checked or stored.
  bool is_busy() const { return !pending_.empty(); }

  /// Counts all that is unfinished as lost. The loop must not run again.
  void give_up();

 private:
  /// A message from when it leaves the reassembler until the gap counter has heard of it. The gap counter
  /// needs the subscription from the receipt, but in order of arrival, which receipts do not keep.
  struct Pending {
    Address address;
    std::uint32_t publisher_id = 0;
    Sighting sighting;
    TimePoint began;
    std::size_t uncounted_datagrams = 0;
  };

  void on_message(const Message& message);
  void submit(const Message& message, Pending& pending);
  void on_receipt(const Receipt& receipt);
  void on_missed(const Address& address, std::uint32_t publisher_id, std::uint64_t count);
  void refuse(const Message& message, Outcome outcome, std::string_view cause);
  void lose(const Address& address, DatagramOutcome outcome, std::size_t datagrams, std::string_view cause);
  void note_finished();
  bool may_be_repeat(const Message& message);
  const std::string& text_of(const Address& address);

  CollectorContext context_;
  const Settings& settings_;
  Figures& figures_;
  TimePoint now_;
  http::MemoryBudget::Claim memory_;
  Reassembler reassembler_;
  GapCounter gaps_;
  std::deque<Pending> pending_;
  std::vector<std::uint64_t> recent_digests_;
  Address last_address_;
  std::string last_address_text_ = last_address_.text();
  Intake intake_;
};

}  // namespace hello::server::udp_notif
