#pragma once

#include "judge/blame.hpp"
#include "results/result.hpp"

namespace hello::stats {

/// Replaces the warnings that follow from the figures themselves. Others, which only the run could know of,
/// are kept.
void add_statistical_warnings(Result& result);

}  // namespace hello::stats
