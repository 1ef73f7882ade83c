#pragma once

#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "base/random.hpp"

namespace hello::server {

/// How lags are spread around their mean.
struct LagDistribution {
  enum class Shape {
    kFixed,
    kUniform,  ///< From zero to twice the mean.
    kExponential,
    kLognormal,
  };

  Shape shape = Shape::kFixed;
  double sigma = 1;  ///< For kLognormal: the standard deviation of the lag's natural logarithm.
};

/// How long to wait before a response.
struct Lag {
  static constexpr Duration kLongest = std::chrono::hours(1);

  Duration mean{};
  LagDistribution distribution{};

  Duration draw(Random& random) const {
    return distribution.shape == LagDistribution::Shape::kFixed ? mean : draw_varying(random);
  }

 private:
  Duration draw_varying(Random& random) const;
};

/// A lag whose natural logarithm is normally distributed, with standard deviation `sigma`. Half of all draws
/// are below `median`, and none is above `Lag::kLongest`.
Duration draw_lognormal(Duration median, double sigma, Random& random);

// Both throw a UsageError.
Duration parse_mean_lag(std::string_view text);
/// Reads `fixed`, `uniform`, `exponential`, `lognormal` or `lognormal:SIGMA`.
LagDistribution parse_lag_distribution(std::string_view text);

/// As `parse_lag_distribution` reads it.
std::string format_lag_distribution(const LagDistribution& distribution);

}  // namespace hello::server
