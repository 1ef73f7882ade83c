#include "engine/pace/steady_rate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace hello::load {

bool is_steady(const std::vector<double>& counts_per_quarter_second) {
  const auto quarters = std::ssize(counts_per_quarter_second);
  const std::ptrdiff_t length = std::max<std::ptrdiff_t>(2, quarters / 4);
  if (quarters < 3 * length) return false;

  // The rate is steady if the last three stretches of equal length had about as many responses.
  std::array<double, 3> counts{};
  auto from = counts_per_quarter_second.end() - 3 * length;
  for (double& count : counts) {
    count = std::accumulate(from, from + length, 0.0);
    from += length;
  }
  const double mean = (counts[0] + counts[1] + counts[2]) / 3;
  const auto [least, most] = std::ranges::minmax(counts);
  const bool enough_to_tell = mean >= 50 || quarters >= 32;
  return enough_to_tell && least > 0 && most - least <= 0.1 * mean + 2 * std::sqrt(mean);
}

}  // namespace hello::load
