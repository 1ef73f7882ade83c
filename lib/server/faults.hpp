#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/counter.hpp"
#include "base/random.hpp"
#include "http/server/exchange.hpp"

namespace hello::server {

struct KeptBody;

enum class Fault {
  kCorrupt,
  kTruncate,
  kStale,
  kWarning,
  kOverload,
  kReset,
  kStall,
  kDrop,
  kDuplicate,
  kReorder
};

inline constexpr std::array<std::string_view, 10> kFaultNames = {
    "corrupt", "truncate", "stale", "warning", "overload", "reset", "stall", "drop", "duplicate", "reorder"};

/// The fraction of responses that get each fault.
using FaultRates = std::array<double, kFaultNames.size()>;
using FaultCounters = std::array<Counter, kFaultNames.size()>;

/// Reads `KIND:FRACTION,...`. Throws a UsageError.
FaultRates parse_faults(std::string_view text);
/// As `parse_faults` reads them.
std::string format_faults(const FaultRates& rates);

/// Spoils responses on purpose, and counts those that it really changed. For one event loop.
class FaultInjector {
 public:
  FaultInjector(const FaultRates& rates, Random random, http::MemoryBudget::Share& memory,
                FaultCounters& counters);

  void set_rates(const FaultRates& rates);

  /// Sends the exchange's response, perhaps spoilt.
  void respond(http::Exchange& exchange) {
    if (enabled_) return respond_with_faults(exchange);
    exchange.respond();
  }

  // For routes that send messages, and spoil them by themselves.
  /// The fault for one response, or for one message that answers another. It is not counted yet.
  std::optional<Fault> draw();
  std::uint64_t draw_below(std::uint64_t bound) { return random_.below(bound); }
  /// Call this once the fault has really changed something.
  void count(Fault fault) { counters_[static_cast<std::size_t>(fault)].add(); }
  /// Sends the exchange's response, whole, with this fault if it can have it. `previous` is for `stale`.
  void respond_with(Fault fault, http::Exchange& exchange, KeptBody* previous = nullptr);

 private:
  void respond_with_faults(http::Exchange& exchange);

  FaultRates rates_;
  bool enabled_;
  Random random_;
  http::MemoryBudget::Share& memory_;
  FaultCounters& counters_;
};

}  // namespace hello::server
