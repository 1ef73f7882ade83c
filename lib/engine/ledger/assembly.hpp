#pragma once

#include <vector>

#include "engine/worker.hpp"

namespace hello::load {

/// Adds up the threads' reports, settles how long the window was, and warns of what the threads met on the
/// way. `start_lateness` is how far the run began behind `start_at`.
stats::Result assemble(const LoadSettings& settings, const Phases& phases,
                       const std::vector<Worker::Report>& reports, std::optional<Duration> start_lateness);

}  // namespace hello::load
