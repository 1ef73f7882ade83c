#pragma once

#include <vector>

#include "live/line.hpp"
#include "results/progress.hpp"

namespace hello::live {

/// How many charts `chart_lines` draws. Streams that never end have a rate, but no latency.
std::size_t chart_count(const stats::Progress& progress);

/// Bar charts of each second's rate, p50 and p99, with the figures beside them. Each is `height` rows high.
/// One more row is the time axis below them, which marks the seconds that had failures.
std::vector<Line> chart_lines(const stats::Progress& progress, const Screen& screen, std::size_t height);

}  // namespace hello::live
