#pragma once

#include <optional>
#include <vector>

#include "judge/metric.hpp"
#include "results/result.hpp"

namespace hello::stats {

/// The middle and the extremes of a figure over repeated runs.
struct Spread {
  double median = 0;
  double least = 0;
  double most = 0;
};

/// Empty if there are no values.
std::optional<Spread> spread_of(std::vector<double> values);

/// Names the same step in different runs.
struct StepName {
  std::string name;
  std::size_t earlier_namesakes = 0;
};

/// How a figure differs between two runs, or between two sets of repeats. Of repeats it takes the median, but
/// the mean for a share such as the error rate.
struct Change {
  Metric metric;
  std::optional<double> before;
  std::optional<double> after;
  double noise = 0;  ///< A difference up to this size, in the metric's unit, may be chance.
  /// The noise of the whole run's figure, from its seconds and repeats, as a share of its value. Empty if the
  /// runs are too short to show it.
  std::optional<double> unsteadiness;
  bool is_by_second = false;  ///< For one of a run's `figures`: whether each second has its own.
  std::uint64_t samples = 0;  ///< How many are behind `before`, if the figure is a statistic of a time.
  /// By how much the worst of several new runs is worse than the worst old run.
  double worst_repeat_excess = 0;

  /// As a fraction of `before`. Empty if a side has no data, or if it rose from zero.
  std::optional<double> relative() const;
  bool within_noise() const;
  bool is_worse() const;

  /// Worse by more than the fraction `allowed`, or no longer measured at all.
  bool is_past(double allowed) const;

  /// The same, even after the noise is taken off.
  bool is_surely_past(double allowed) const;

  /// Whether a single repeat is clearly past the limit, which a median hides.
  bool has_a_bad_repeat(double allowed) const;
};

/// The noise is the largest of the estimates in judge/noise.hpp that the runs allow, and at least 2% of
/// `before`. Neither side may be empty.
Change measure_change(const Metric& metric, const std::vector<Result>& before,
                      const std::vector<Result>& after);

/// The same figure for one step. A step has no seconds of its own, so it is taken to be at least as unsteady
/// as the whole run.
Change measure_step_change(const Change& whole_run, const StepName& step, const std::vector<Result>& before,
                           const std::vector<Result>& after);

}  // namespace hello::stats
