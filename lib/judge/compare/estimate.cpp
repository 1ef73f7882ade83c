#include "judge/compare/estimate.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <numeric>

#include "results/percentiles.hpp"

namespace hello::stats {
namespace {

/// Student's t has become the normal distribution by then.
constexpr double kMostFreedom = 1e6;

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double milliseconds_at(const Histogram& samples, double share) {
  return std::max(1e-6, *to_milliseconds(samples.percentile(std::clamp(share, 0.0, 1.0) * 100)));
}

/// Sums over slices of the distribution, which get thinner towards the slowest sample.
double standard_deviation(const Histogram& samples) {
  const double mean = *to_milliseconds(samples.mean());
  double squares = 0;
  double above = 1;
  while (above * static_cast<double>(samples.count()) > 0.1) {
    squares += 0.25 * above * std::pow(milliseconds_at(samples, 1 - 0.875 * above) - mean, 2);
    above *= 0.75;
  }
  return std::sqrt(squares);
}

}  // namespace

double Estimate::margin(double risk) const {
  if (!std::isfinite(error)) return HUGE_VAL;
  const boost::math::students_t distribution(std::clamp(freedom, 1.0, kMostFreedom));
  return error * quantile(complement(distribution, risk));
}

Estimate operator+(const Estimate& a, const Estimate& b) {
  const double error = std::hypot(a.error, b.error);
  // Welch and Satterthwaite.
  const double doubt = std::pow(a.error, 4) / a.freedom + std::pow(b.error, 4) / b.freedom;
  return {a.value + b.value, error,
          doubt > 0 && std::isfinite(error) ? std::pow(error, 4) / doubt : HUGE_VAL};
}

Estimate trimmed_mean(std::vector<double> values, double trimmed) {
  std::ranges::sort(values);
  const auto cut = static_cast<std::size_t>(trimmed * static_cast<double>(values.size()));
  const std::span<const double> middle = std::span(values).subspan(cut, values.size() - 2 * cut);
  const double value = mean_of(middle);
  for (double& each : values) each = std::clamp(each, middle.front(), middle.back());
  const double centre = mean_of(values);
  double squares = 0;
  for (const double each : values) squares += std::pow(each - centre, 2);
  const auto kept = static_cast<double>(middle.size());
  return {value, std::sqrt(squares / (kept * (kept - 1))), kept - 1};
}

std::vector<double> batch_means(std::span<const double> values, std::size_t count) {
  count = std::min(count, values.size());
  std::vector<double> means(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t start = i * values.size() / count;
    means[i] = mean_of(values.subspan(start, (i + 1) * values.size() / count - start));
  }
  return means;
}

double scatter_about_trend(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = mean_of(values);
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double x = static_cast<double>(i) - (count - 1) / 2;
    xx += x * x;
    xy += x * (values[i] - mean);
    yy += std::pow(values[i] - mean, 2);
  }
  return mean > 0 ? std::sqrt(std::max(0.0, yy - xy * xy / xx) / (count - 2)) / mean : 0;
}

Estimate sampling_error(const Histogram& samples, std::optional<double> percent) {
  const auto count = static_cast<double>(samples.count());
  if (count < 2 || (percent > 50 && !has_enough_samples(samples.count(), *percent))) return {0, HUGE_VAL};
  if (!percent) {
    return {
        0,
        standard_deviation(samples) / std::max(1e-6, *to_milliseconds(samples.mean())) / std::sqrt(count - 1),
        count - 1};
  }
  // The rank of the true percentile among the samples is binomial. Two of its deviations each way smooth the
  // slope.
  const double share = *percent / 100;
  const double reach = 2 * std::sqrt(share * (1 - share) / count);
  const double width =
      std::log(milliseconds_at(samples, share + reach) / milliseconds_at(samples, share - reach));
  const double covered = (std::min(1.0, share + reach) - std::max(0.0, share - reach)) / reach * 2;
  return {0, reach > 0 ? width / covered : HUGE_VAL, std::min(count - 1, 2 * count * (1 - share))};
}

std::pair<double, double> bounds_of_share(double part, double whole, double risk) {
  const double z = Estimate{0, 1}.margin(risk);
  const double middle = (part + z * z / 2) / (whole + z * z);
  const double reach = z * std::sqrt(part * (whole - part) / whole + z * z / 4) / (whole + z * z);
  return {part == 0 ? 0 : middle - reach, middle + reach};
}

}  // namespace hello::stats
