#pragma once

#include <optional>
#include <vector>

#include "stats/metric.hpp"
#include "stats/result.hpp"

namespace hello::stats {

/// The middle and the extremes of a figure over repeated runs.
struct Spread {
  double median = 0;
  double least = 0;
  double most = 0;
};

/// Empty if there are no values.
std::optional<Spread> spread_of(std::vector<double> values);

/// How a figure differs between two runs, or between the medians of two sets of repeats.
struct Change {
  Metric metric;
  std::optional<double> before;
  std::optional<double> after;
  /// A difference up to this size, in the metric's unit, may be chance. Empty if the runs are too short to
  /// tell.
  std::optional<double> noise;

  /// As a fraction of `before`. Empty if a side has no data, or if it rose from zero.
  std::optional<double> relative() const;
  bool within_noise() const;
  bool is_worse() const;

  /// Worse by more than the noise and by more than the fraction `allowed`, or no longer measured at all.
  bool is_regression(double allowed) const;
};

/// The noise is the 95% confidence interval of the difference, and at least 2% of `before`. It comes from the
/// repeats if both sides have some, and otherwise from the seconds of one run each. Neither side may be
/// empty.
Change measure_change(const Metric& metric, const std::vector<Result>& before,
                      const std::vector<Result>& after);

}  // namespace hello::stats
