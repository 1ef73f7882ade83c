#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/counter.hpp"

namespace hello::server::udp_notif {

/// What became of a datagram: the `outcome` label of `hello_udp_datagrams_total`. The first six are what
/// became of its notification.
enum class DatagramOutcome : std::uint8_t {
  kAccepted,
  kInvalid,
  kTooLarge,
  kUnsupported,
  kUnavailable,
  kMarked,
  kDropped,  ///< By the kernel.
  kForbidden,
  kMalformed,
  kDuplicate,
  kIncomplete,
  kEvicted,
};
inline constexpr std::array<std::string_view, 12> kDatagramOutcomeNames = {
    "accepted", "invalid",   "too_large", "unsupported", "unavailable", "marked",
    "dropped",  "forbidden", "malformed", "duplicate",   "incomplete",  "evicted"};

/// Raised by the receiver's thread, and read by any.
struct Figures {
  std::array<Counter, kDatagramOutcomeNames.size()> datagrams;
  Counter incomplete_messages;
  Counter missed_messages;

  void count(DatagramOutcome outcome, std::uint64_t amount = 1) {
    datagrams[static_cast<std::size_t>(outcome)].add(amount);
  }
};

}  // namespace hello::server::udp_notif
