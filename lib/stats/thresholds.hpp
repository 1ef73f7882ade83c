#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "stats/metric.hpp"
#include "stats/result.hpp"

namespace hello::stats {

struct Threshold {
  std::string text;  ///< As typed, such as `p99<20ms`.
  Metric metric;
  bool upper = true;  ///< The figure must stay below the limit, not above it.
  bool or_equal = false;
  double limit = 0;  ///< In the metric's unit.
};

/// Reads `p99<20ms,error_rate<0.1%,request_rate>5000`. Empty text has none. Throws a UsageError.
std::vector<Threshold> parse_thresholds(std::string_view text);

/// The thresholds that a run was given.
std::vector<Threshold> thresholds_of(const Result& result);

struct Check {
  Threshold threshold;
  std::optional<double> value;
  bool passed = false;

  /// `p99<20ms: was 31.2 ms`.
  std::string summary() const;
};

struct Verdict {
  bool passed = false;
  std::vector<Check> checks;         ///< One for each threshold.
  std::vector<std::string> reasons;  ///< Why it did not pass.

  /// One line: the reasons, or what was met.
  std::string summary() const;
};

/// A run passes if it is complete, has a valid response, meets every threshold, and has an error rate of zero
/// unless a threshold allows more. A figure with no data meets no threshold.
Verdict judge(const Result& result, const std::vector<Threshold>& thresholds);

}  // namespace hello::stats
