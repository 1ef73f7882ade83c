#pragma once

#include <array>
#include <string_view>

#include "base/counter.hpp"
#include "base/random.hpp"
#include "http/server/exchange.hpp"

namespace hello::server {

enum class Fault { kCorrupt, kTruncate, kStale, kWarning, kOverload, kReset, kStall };

inline constexpr std::array<std::string_view, 7> kFaultNames = {"corrupt",  "truncate", "stale", "warning",
                                                                "overload", "reset",    "stall"};

/// The fraction of responses that get each fault.
using FaultRates = std::array<double, kFaultNames.size()>;
using FaultCounters = std::array<Counter, kFaultNames.size()>;

/// Reads `KIND:FRACTION,...`. Throws a UsageError.
FaultRates parse_faults(std::string_view text);

/// Spoils responses on purpose, and counts those that it really changed. For one event loop.
class FaultInjector {
 public:
  FaultInjector(const FaultRates& rates, Random random, http::MemoryBudget::Share& memory,
                FaultCounters& counters);

  /// Sends the exchange's response, perhaps spoilt.
  void respond(http::Exchange& exchange) {
    if (enabled_) return respond_with_faults(exchange);
    exchange.respond();
  }

 private:
  void respond_with_faults(http::Exchange& exchange);

  FaultRates rates_;
  bool enabled_;
  Random random_;
  http::MemoryBudget::Share& memory_;
  FaultCounters& counters_;
};

}  // namespace hello::server
