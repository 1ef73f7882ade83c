#pragma once

#include <string_view>

#include "base/clock.hpp"
#include "base/random.hpp"

namespace hello::server {

/// How long to wait before a response.
struct Lag {
  enum class Distribution {
    kFixed,
    kUniform,  ///< From zero to twice the mean.
    kExponential,
  };

  static constexpr Duration kLongest = std::chrono::hours(1);

  Duration mean{};
  Distribution distribution = Distribution::kFixed;

  Duration draw(Random& random) const {
    if (distribution == Distribution::kFixed) return mean;
    const double factor =
        distribution == Distribution::kUniform ? 2 * random.fraction() : random.exponential();
    return from_seconds(to_seconds(mean) * factor);
  }
};

// Both throw a UsageError.
Duration parse_mean_lag(std::string_view text);
Lag::Distribution parse_lag_distribution(std::string_view text);

}  // namespace hello::server
