#pragma once

#include <vector>

#include "stats/blame.hpp"
#include "stats/result.hpp"

namespace hello::stats {

/// Replaces the warnings that follow from the figures themselves. Others, which only the run could know of,
/// are kept.
void add_statistical_warnings(Result& result);

/// Whether a warm-up may end, given the responses in each quarter of a second so far. It takes 1.5 s at the
/// least, and up to 8 s when responses are too few to tell sooner.
bool is_steady(const std::vector<double>& counts_per_quarter_second);

}  // namespace hello::stats
