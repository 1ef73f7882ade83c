#pragma once

#include <optional>
#include <vector>

#include "results/result.hpp"

namespace hello::stats {

/// The part of a run in which its load rose.
struct Ramp {
  struct Second {
    double load = 0;
    double rate = 0;  ///< Of valid responses.
    const Interval* interval = nullptr;
  };

  bool is_of_users = false;     ///< Otherwise the load is the rate that was asked for.
  std::vector<Second> seconds;  ///< Each has a higher load than the last.
  /// The last at which the rate still followed the load. Empty if it did so to the end, or never.
  std::optional<std::size_t> knee;
};

/// Empty unless the run has stages that raise the load for some seconds. It points into `result`.
std::optional<Ramp> find_ramp(const Result& result);

}  // namespace hello::stats
