#pragma once

#include <string>
#include <vector>

#include "live/board.hpp"
#include "live/line.hpp"
#include "results/progress.hpp"

namespace hello::live {

/// The rows of the live view, which has no more rows or columns than `screen`. A small screen gets the most
/// important parts, and a tiny one a single line.
std::vector<std::string> view_rows(const Snapshot& snapshot, const Screen& screen);

/// The same for a run's groups, which share the screen.
std::vector<std::string> view_rows(const Board::Snapshots& groups, const Screen& screen);

/// How many charts `chart_lines` draws. Streams that never end have a rate, but no latency.
std::size_t chart_count(const stats::Progress& progress);

/// Bar charts of each second's rate, p50 and p99, with the figures beside them. Each is `height` rows high.
/// One more row is the time axis below them, which marks the seconds that had failures.
std::vector<Line> chart_lines(const stats::Progress& progress, const Screen& screen, std::size_t height);

// What the live view and the log say of a run, in the same words.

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
