#include "judge/ramp.hpp"

#include <algorithm>
#include <cmath>

namespace hello::stats {
namespace {

constexpr std::size_t kFewestSeconds = 4;

/// The rate that each unit of load brings while the server keeps up.
double rate_per_load(const Ramp& ramp) {
  if (!ramp.is_of_users) return 1;
  // The first seconds have the fewest requests, so they count only until there are enough.
  double rate = 0;
  double load = 0;
  for (std::size_t i = 0; i < ramp.seconds.size() / 2 && (i < 2 || rate < 400); ++i) {
    rate += ramp.seconds[i].rate;
    load += ramp.seconds[i].load;
  }
  return rate / load;
}

std::optional<std::size_t> find_knee(const Ramp& ramp) {
  const double each = rate_per_load(ramp);
  // In a ramp, responses trail the requests by their latency.
  const auto is_below = [&](const Ramp::Second& second, double share, double deviations) {
    return second.rate < share * second.load * each - deviations * std::sqrt(second.load * each);
  };
  std::size_t first_behind = ramp.seconds.size();
  while (first_behind > 0 && is_below(ramp.seconds[first_behind - 1], 0.95, 0)) --first_behind;
  const bool is_clear = first_behind > 0 && first_behind + 2 <= ramp.seconds.size() &&
                        is_below(ramp.seconds.back(), 0.85, 3) && is_below(ramp.seconds.end()[-2], 0.9, 2);
  return is_clear ? std::optional(first_behind - 1) : std::nullopt;
}

}  // namespace

std::optional<Ramp> find_ramp(const Result& result) {
  Ramp ramp{.is_of_users = result.config.contains("user_stages")};
  if (!ramp.is_of_users && !result.config.contains("stages")) return std::nullopt;
  for (const Interval& each : result.intervals) {
    if (!each.is_whole_measured_second()) continue;
    const double load = (ramp.is_of_users ? each.user_seconds : each.asked) / each.seconds;
    if (load > (ramp.seconds.empty() ? 0 : ramp.seconds.back().load * (1 + 1e-6)))
      ramp.seconds.push_back({load, static_cast<double>(each.valid) / each.seconds, &each});
  }
  if (ramp.seconds.size() < kFewestSeconds) return std::nullopt;
  ramp.knee = find_knee(ramp);
  return ramp;
}

}  // namespace hello::stats
