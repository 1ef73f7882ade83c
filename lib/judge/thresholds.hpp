#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "judge/metric.hpp"
#include "results/result.hpp"

namespace hello::stats {

/// In place of a step's name: the limit holds for each step.
inline constexpr std::string_view kEveryStep = "*";

struct Threshold {
  std::string text;  ///< As typed, such as `checkout:p99<20ms`.
  Metric metric;
  bool upper = true;  ///< The figure must stay below the limit, not above it.
  bool or_equal = false;
  double limit = 0;  ///< In the metric's unit.
  std::string step;  ///< A step's name or `kEveryStep`. Empty for the whole run.

  bool is_met_by(double value) const;

  /// Whether both bound the same figure from the same side, whatever their steps.
  bool bounds_the_same_as(const Threshold& other) const {
    return metric.name == other.metric.name && upper == other.upper;
  }
};

/// Reads `p99<20ms,error_rate<0.1%,checkout:p95<300ms`. A later limit replaces an earlier one on the same
/// step, figure and direction. Empty text has none. Throws a UsageError.
std::vector<Threshold> parse_thresholds(std::string_view text);

/// The same for a `--threshold` as it is typed, where no limit at all, or a number with two readings, is a
/// mistake. Stored results may hold either.
std::vector<Threshold> parse_typed_thresholds(std::string_view text);

/// Throws a UsageError if a threshold names a figure that a run with these does not have.
void check_threshold_figures(const std::vector<Threshold>& thresholds, const Figures& figures);

/// Throws a UsageError if a threshold names a step that is not among `step_names`, or `*` when there is none.
void check_threshold_steps(const std::vector<Threshold>& thresholds,
                           const std::vector<std::string>& step_names);

/// The thresholds that a run was given.
std::vector<Threshold> thresholds_of(const Result& result);

}  // namespace hello::stats
