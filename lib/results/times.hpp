#pragma once

#include <string_view>

#include "results/result.hpp"

namespace hello::stats {

/// A time that a run measures beside its latency.
struct Time {
  std::string_view name;   ///< `NAME.p99` in a threshold, and `NAME_ms` in JSON.
  std::string_view label;  ///< Its row in a report.
  Histogram Result::*of_run;
  Histogram Step::*of_step = nullptr;  ///< Null if steps do not have it.
};

/// A time that is listed here is merged, saved, read back, shown and open to thresholds.
inline constexpr Time kTimes[] = {
    {"first_byte", "First byte", &Result::first_byte, &Step::first_byte},
    {"round", "Round", &Result::round},
    {"first_message", "First message", &Result::first_message},
    {"gap", "Gap", &Result::gap},
    {"first_token", "First token", &Result::first_token},
    {"per_token", "Per token", &Result::per_token},
};

/// The latency of a Result or a Step, with its failed requests included.
template <typename Measured>
Histogram all_latency(const Measured& measured) {
  Histogram all = measured.latency;
  all.add(measured.failed_latency);
  return all;
}

}  // namespace hello::stats
