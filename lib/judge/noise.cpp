#include "judge/noise.hpp"

#include <cmath>
#include <numeric>

#include "results/percentiles.hpp"

namespace hello::stats {
namespace {

/// A comparison tests dozens of figures, so two standard errors would often raise a false alarm.
constexpr double kStandardErrors = 3;

constexpr std::uint64_t kFewestSamples = 5;

/// Student's t for a two-sided 95% interval.
double t_factor(std::size_t degrees_of_freedom) {
  constexpr double kFew[] = {12.71, 4.30, 3.18, 2.78, 2.57};
  return degrees_of_freedom <= std::size(kFew) ? kFew[degrees_of_freedom - 1]
                                               : 1.96 + 2.8 / static_cast<double>(degrees_of_freedom);
}

double size_of(const std::vector<double>& values) {
  return static_cast<double>(values.size());
}

std::vector<double> centred(std::vector<double> values) {
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / size_of(values);
  for (double& value : values) value -= mean;
  return values;
}

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

double variance(const std::vector<double>& values) {
  const std::vector<double> deviations = centred(values);
  return dot(deviations, deviations) / (size_of(values) - 1);
}

/// The variance about the best straight line, so that a ramp is not taken for noise.
double variance_about_trend(const BySecond& seconds) {
  std::vector<double> x;
  std::vector<double> y;
  for (const auto& [start, value] : seconds) {
    x.push_back(start);
    y.push_back(value);
  }
  x = centred(x);
  y = centred(y);
  return std::max(0.0, dot(y, y) - dot(x, y) * dot(x, y) / dot(x, x)) / (size_of(x) - 2);
}

/// The standard error of a difference between two samples' means, in standard deviations.
double error_of_difference(std::size_t before, std::size_t after) {
  return std::sqrt(1 / static_cast<double>(std::max<std::size_t>(before, 1)) +
                   1 / static_cast<double>(std::max<std::size_t>(after, 1)));
}

double milliseconds_at(const Histogram& histogram, double share) {
  return *to_milliseconds(histogram.percentile(share * 100));
}

/// Sums over slices of the distribution, which get thinner towards the slowest sample.
double standard_deviation(const Histogram& histogram) {
  const double mean = *to_milliseconds(histogram.mean());
  double squares = 0;
  double above = 1;
  while (above * static_cast<double>(histogram.count()) > 0.1) {
    squares += 0.25 * above * std::pow(milliseconds_at(histogram, 1 - 0.875 * above) - mean, 2);
    above *= 0.75;
  }
  return std::sqrt(squares);
}

}  // namespace

std::optional<double> noise_of_repeats(const std::vector<double>& before, const std::vector<double>& after) {
  if (before.size() < 2) return std::nullopt;
  const double from_old = t_factor(before.size() - 1) * std::sqrt(variance(before)) *
                          error_of_difference(before.size(), after.size());
  if (after.size() < 2) return from_old;
  return std::min(from_old,
                  t_factor(before.size() + after.size() - 2) *
                      std::sqrt(variance(before) / size_of(before) + variance(after) / size_of(after)));
}

std::optional<double> noise_of_seconds(const BySecond& before, const BySecond& after) {
  if (before.size() < 3) return std::nullopt;
  const double from_old = t_factor(before.size() - 2) * std::sqrt(variance_about_trend(before)) *
                          error_of_difference(before.size(), before.size());
  // Second is also set against second, which cancels any stages that both runs follow.
  std::vector<double> differences;
  for (const auto& [start, value] : after) {
    if (before.contains(start)) differences.push_back(value - before.at(start));
  }
  if (differences.size() < 3) return from_old;
  return std::min(from_old,
                  t_factor(differences.size() - 1) * std::sqrt(variance(differences) / size_of(differences)));
}

double sampling_noise(const Histogram& before, std::uint64_t samples_after, std::optional<double> percent) {
  if (before.count() < kFewestSamples) return HUGE_VAL;
  if (!percent)
    return kStandardErrors * standard_deviation(before) * error_of_difference(before.count(), samples_after);
  const double share = *percent / 100;
  const double highest_share = share + sampling_noise(share, before.count(), samples_after);
  // Nothing is known of the tail beyond the slowest sample. Up to twice that is put down to chance.
  const double highest =
      highest_share < 1 ? milliseconds_at(before, highest_share) : 2 * milliseconds_at(before, 1);
  return highest - milliseconds_at(before, share);
}

double sampling_noise(double share_before, std::uint64_t samples_before, std::uint64_t samples_after) {
  return kStandardErrors * std::sqrt(share_before * (1 - share_before)) *
         error_of_difference(samples_before, samples_after);
}

}  // namespace hello::stats
