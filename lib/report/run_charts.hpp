#pragma once

#include <vector>

#include "report/chart.hpp"
#include "results/result.hpp"

// The charts of one run. Each function leaves out those for which the run has no data.

namespace hello::report {

/// The rates, the latency and the failures by cause, second by second.
std::vector<Chart> time_charts(const stats::Result& result);

/// The latency of a step over time. Empty if the result does not hold it.
std::optional<Chart> step_chart(const stats::Result& result, const stats::Step& step);

std::vector<Chart> percentile_charts(const stats::Result& result);

}  // namespace hello::report
