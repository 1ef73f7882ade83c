#pragma once

#include <vector>

#include "load/worker.hpp"

namespace hello::load {

/// What the runner itself saw of a run.
struct Timeline {
  TimePoint warmup_start = kNever;
  TimePoint window_start = kNever;
  TimePoint window_end = kNever;
  std::optional<TimePoint> interrupted;
  std::optional<Duration> start_lateness;  ///< Behind `start_at`.
};

/// Adds up the threads' reports, settles how long the window was, and warns of what the threads met on the
/// way.
stats::Result assemble(const RunSettings& settings, const Timeline& timeline,
                       const std::vector<Worker::Report>& reports);

}  // namespace hello::load
