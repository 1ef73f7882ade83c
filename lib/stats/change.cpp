#include "stats/change.hpp"

#include <cmath>
#include <numeric>

namespace hello::stats {
namespace {

/// Two runs differ by this much for reasons that neither shows from the inside.
constexpr double kLeastNoise = 0.02;

/// Student's t for a two-sided 95% interval.
double t_factor(std::size_t degrees_of_freedom) {
  constexpr double kFew[] = {12.71, 4.30, 3.18, 2.78, 2.57};
  return degrees_of_freedom <= std::size(kFew) ? kFew[degrees_of_freedom - 1]
                                               : 1.96 + 2.8 / static_cast<double>(degrees_of_freedom);
}

double variance_of_mean(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares / (count - 1) / count;
}

std::vector<double> by_run(const Metric& metric, const std::vector<Result>& runs) {
  std::vector<double> values;
  for (const Result& run : runs) {
    if (const auto value = metric.of(run)) values.push_back(*value);
  }
  return values;
}

std::map<double, double> by_second(const Metric& metric, const Result& run) {
  std::map<double, double> values;
  for (const Interval& interval : run.intervals) {
    if (interval.phase != Interval::Phase::kMeasure || interval.seconds < 0.9) continue;
    const Result second{.seconds = interval.seconds,
                        .requests = {interval.valid, interval.failed},
                        .traffic = {interval.valid, interval.payload_sent, interval.payload_received},
                        .latency = interval.latency.unpack()};
    if (const auto value = metric.of(second)) values[interval.start] = *value;
  }
  return values;
}

/// Second is set against second, so that a ramp which both runs follow is not taken for noise.
std::optional<double> noise_within(const Metric& metric, const Result& before, const Result& after) {
  const auto earlier = by_second(metric, before);
  std::vector<double> differences;
  for (const auto& [start, value] : by_second(metric, after)) {
    if (earlier.contains(start)) differences.push_back(value - earlier.at(start));
  }
  if (differences.size() < 3) return std::nullopt;
  return t_factor(differences.size() - 1) * std::sqrt(variance_of_mean(differences));
}

}  // namespace

std::optional<Spread> spread_of(std::vector<double> values) {
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  return Spread{(values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2, values.front(),
                values.back()};
}

std::optional<double> Change::relative() const {
  if (!before || !after || (*before == 0 && *after != 0)) return std::nullopt;
  return *before == 0 ? 0 : *after / *before - 1;
}

bool Change::within_noise() const {
  return before && after && std::abs(*after - *before) <= noise.value_or(kLeastNoise * *before);
}

bool Change::is_worse() const {
  if (!before || !after) return before.has_value();
  return metric.higher_is_better() ? *after < *before : *after > *before;
}

bool Change::is_regression(double allowed) const {
  return is_worse() && !within_noise() && std::abs(relative().value_or(HUGE_VAL)) > allowed;
}

Change measure_change(const Metric& metric, const std::vector<Result>& before,
                      const std::vector<Result>& after) {
  const std::vector<double> old_values = by_run(metric, before);
  const std::vector<double> new_values = by_run(metric, after);
  Change change{metric};
  if (!old_values.empty()) change.before = spread_of(old_values)->median;
  if (!new_values.empty()) change.after = spread_of(new_values)->median;
  if (!change.before || !change.after) return change;
  if (metric.unit == Metric::Unit::kFraction && *change.before == 0) {
    change.noise = 0;  // Errors come in bursts, but where there were none, any is news.
    return change;
  }
  change.noise = old_values.size() > 1 && new_values.size() > 1
                     ? t_factor(old_values.size() + new_values.size() - 2) *
                           std::sqrt(variance_of_mean(old_values) + variance_of_mean(new_values))
                     : noise_within(metric, before.front(), after.front());
  if (change.noise) change.noise = std::max(*change.noise, kLeastNoise * *change.before);
  return change;
}

}  // namespace hello::stats
