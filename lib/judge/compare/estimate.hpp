#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "results/histogram.hpp"

namespace hello::stats {

/// A value with its standard error, and the degrees of freedom behind that.
struct Estimate {
  double value = 0;
  double error = 0;
  double freedom = HUGE_VAL;

  /// How far the truth may lie from it on one side, but for the chance `risk`.
  double margin(double risk) const;
};

/// For independent estimates.
Estimate operator+(const Estimate& a, const Estimate& b);
inline Estimate operator-(const Estimate& a, const Estimate& b) {
  return a + Estimate{-b.value, b.error, b.freedom};
}

/// The mean without the share `trimmed` at each end, so that a few wild values neither move nor widen it
/// (Yuen). It needs two values.
Estimate trimmed_mean(std::vector<double> values, double trimmed);

/// The means of `count` runs of neighbours, which depend on each other far less than neighbours do.
std::vector<double> batch_means(std::span<const double> values, std::size_t count);

/// How far values scatter about their best straight line, as a share of their mean. It needs three.
double scatter_about_trend(std::span<const double> values);

/// The relative error that the number of samples leaves in a percentile, or in the mean if `percent` is
/// empty. Its value is 0.
Estimate sampling_error(const Histogram& samples, std::optional<double> percent);

/// The bounds of a share, each but for the chance `risk` (Wilson).
std::pair<double, double> bounds_of_share(double part, double whole, double risk);

}  // namespace hello::stats
