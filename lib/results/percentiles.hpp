#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/clock.hpp"

namespace hello::stats {

struct Percentile {
  std::string_view key;    ///< In JSON and CSV.
  std::string_view label;  ///< For people.
  double percent;
};

/// The percentiles that results report.
inline constexpr std::array<Percentile, 7> kPercentiles{{{"p50", "p50", 50},
                                                         {"p75", "p75", 75},
                                                         {"p90", "p90", 90},
                                                         {"p95", "p95", 95},
                                                         {"p99", "p99", 99},
                                                         {"p999", "p99.9", 99.9},
                                                         {"p9999", "p99.99", 99.99}}};

/// With fewer samples, none lies above the percentile, and it is just the maximum.
constexpr bool has_enough_samples(std::uint64_t samples, double percent) {
  return percent >= 100 || static_cast<double>(samples) * (100 - percent) >= 100 - 1e-6;
}

/// Reports show percentiles up to p99 always, and higher ones once there are enough samples.
constexpr bool is_shown(const Percentile& percentile, std::uint64_t samples) {
  return percentile.percent <= 99 || has_enough_samples(samples, percentile.percent);
}

constexpr std::optional<double> to_milliseconds(std::optional<Duration> duration) {
  return duration ? std::optional(static_cast<double>(duration->count()) / 1e6) : std::nullopt;
}

}  // namespace hello::stats
