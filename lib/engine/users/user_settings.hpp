#pragma once

#include <optional>
#include <vector>

#include "engine/pace/schedule.hpp"

namespace hello::load {

/// Users that come and go, each with a connection of its own. `RunSettings::connections` is the most that may
/// be there at once. All numbers are totals over all shards, and all times count from the run's first
/// request.
struct UserSettings {
  /// How the number of users changes. If it is empty and nobody arrives, all of them start and stay.
  std::vector<Stage> stages;
  /// New users a second, each of which leaves after one round.
  std::optional<double> arrival_rate;
  std::optional<std::uint64_t> most_arrivals;
};

}  // namespace hello::load
