#pragma once

#include "judge/blame.hpp"
#include "results/result.hpp"

namespace hello::stats {

/// That requests were sent late or not at all, and why. Empty if they kept to their schedule.
std::string describe_slipped_schedule(const Result& result);

/// Replaces the warnings that follow from the figures themselves. Others, which only the run could know of,
/// are kept.
void add_statistical_warnings(Result& result);

}  // namespace hello::stats
