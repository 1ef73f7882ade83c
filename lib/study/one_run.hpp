#pragma once

#include "results/result.hpp"
#include "study/plan.hpp"
#include "study/server_under_test.hpp"

namespace hello::study {

/// Makes a fresh link and server if the run needs them, runs `performance` as a child, and adds what only
/// the study knows to its result. If there is no result, throws a UsageError or a StartError, as the child
/// did.
stats::Result perform(const PlannedRun& run, const Workshop& workshop);

}  // namespace hello::study
