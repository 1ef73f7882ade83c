#pragma once

#include <algorithm>
#include <optional>
#include <vector>

namespace hello::stats {

/// The middle and the extremes of a figure over repeated runs.
struct Spread {
  double median = 0;
  double least = 0;
  double most = 0;
};

/// Empty if there are no values.
inline std::optional<Spread> spread_of(std::vector<double> values) {
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  return Spread{(values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2, values.front(),
                values.back()};
}

}  // namespace hello::stats
