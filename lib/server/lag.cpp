#include "server/lag.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <numbers>

#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/flag_values.hpp"

namespace hello::server {
namespace {

using Shape = LagDistribution::Shape;

constexpr std::array<std::string_view, 4> kShapeNames = {"fixed", "uniform", "exponential", "lognormal"};

/// Above this, the mean comes from draws so rare that no run would see it.
constexpr double kLargestSigma = 3;

/// Normally distributed with a mean of 0 and a standard deviation of 1, by the Box-Muller transform.
double draw_normal(Random& random) {
  const double radius = std::sqrt(2 * random.exponential());
  return radius * std::cos(2 * std::numbers::pi * random.fraction());
}

}  // namespace

Duration draw_lognormal(Duration median, double sigma, Random& random) {
  if (median <= Duration::zero()) return {};
  const double seconds = to_seconds(median) * std::exp(sigma * draw_normal(random));
  return from_seconds(std::min(seconds, to_seconds(Lag::kLongest)));
}

Duration Lag::draw_varying(Random& random) const {
  const double seconds = to_seconds(mean);
  if (distribution.shape == Shape::kUniform) return from_seconds(seconds * 2 * random.fraction());
  if (distribution.shape == Shape::kExponential) return from_seconds(seconds * random.exponential());
  const double sigma = distribution.sigma;
  return draw_lognormal(from_seconds(seconds * std::exp(-sigma * sigma / 2)), sigma, random);
}

Duration parse_mean_lag(std::string_view text) {
  const Duration lag = parse_lag(text);
  if (lag > Lag::kLongest) throw UsageError("the limit is one hour");
  return lag;
}

LagDistribution parse_lag_distribution(std::string_view text) {
  const bool has_sigma = text.find(':') != std::string_view::npos;
  const std::size_t shape = parse_choice(take_until(text, ':'), {kShapeNames.begin(), kShapeNames.end()});
  LagDistribution distribution{.shape = static_cast<Shape>(shape)};
  if (!has_sigma) return distribution;
  if (distribution.shape != Shape::kLognormal)
    throw UsageError("only lognormal takes a number after a colon");
  distribution.sigma = to_double(trim(text)).value_or(-1);
  if (distribution.sigma < 0 || distribution.sigma > kLargestSigma) {
    throw UsageError(fmt::format("'{}' is not a sigma from 0 to {}", printable(text), kLargestSigma));
  }
  return distribution;
}

std::string format_lag_distribution(const LagDistribution& distribution) {
  const std::string_view name = kShapeNames.at(static_cast<std::size_t>(distribution.shape));
  return distribution.shape == Shape::kLognormal ? fmt::format("{}:{}", name, distribution.sigma)
                                                 : std::string(name);
}

}  // namespace hello::server
