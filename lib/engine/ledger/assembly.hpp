#pragma once

#include <vector>

#include "engine/worker.hpp"

namespace hello::load {

/// Adds up the threads' reports, settles how long the window was, and warns of what the threads met on the
/// way. `start_lateness` is how far the run began behind `start_at`.
stats::Result assemble(const RunSettings& settings, const Phases& phases,
                       const std::vector<Worker::Report>& reports, std::optional<Duration> start_lateness);

/// For a run over WebSockets, where each valid response is one message.
void count_replies_as_messages(stats::Result& result);

}  // namespace hello::load
