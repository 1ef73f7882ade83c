#pragma once

#include <vector>

#include "stats/result.hpp"

namespace hello::stats {

/// A thread that is busy for this share of the time delays requests and responses itself.
inline constexpr double kSaturated = 0.9;

/// Replaces the warnings that follow from the figures themselves: `generator_saturated`, `schedule_slipped`,
/// `connections_never_served`, `rate_unsettled` and `few_samples`. Others are kept.
void add_statistical_warnings(Result& result);

/// Whether a warm-up may end, given the responses in each quarter of a second so far. It takes 1.5 s at the
/// least, and up to 8 s when responses are too few to tell sooner.
bool is_steady(const std::vector<double>& counts_per_quarter_second);

}  // namespace hello::stats
