#pragma once

#include <optional>
#include <string>

#include "live/board.hpp"

// What the live view and the log say of a run, in the same words.

namespace hello::live {

/// `shard 0/2`, `search run 3 at 1,420/s`, or empty.
std::string place_text(const Subject& subject);

/// `measuring 12 s of 30 s`.
std::string phase_text(const stats::Progress& progress);

/// Never rounded up to `100%`.
std::string percent_text(double fraction_done);

/// `12 failed (0.1%)`, with the requests that were never sent if there are any.
std::string failed_text(const stats::RequestCounts& requests);

/// The cause, and the step if there is one.
std::string failure_text(const stats::Progress::Failure& failure);

/// One `printable` line. Its counts are totals, and its rates and percentiles those of the last ten seconds.
std::string log_line(const Snapshot& snapshot);

}  // namespace hello::live
