#pragma once

#include "truth.hpp"

namespace hello::simulation::users {

/// Plays the job, and returns the ways in which its figures and verdicts are untrue.
std::string check(const Job& job);

void check_figures(const Case& seen, const Truth& truth, Findings& findings);

/// Judges the result by limits that are drawn near the true figures. `unsplit` is the result of the same
/// traffic from one thread of one process, or null. It must get the same verdicts.
void check_verdicts(const Case& seen, const Truth& truth, const stats::Result* unsplit, Findings& findings);

}  // namespace hello::simulation::users
