#pragma once

#include "engine/browser/transcript.hpp"
#include "generator/plan.hpp"
#include "judge/verdict.hpp"

// One round of one user, through the same code as a run.

namespace hello::load {

/// Takes out all that asks for load or judges it, so that a run's own command line can be tried.
void without_load(Options& options);

/// `plan` was made from such options. Running the new one fills `transcript`.
Plan one_round_of(Plan plan, Transcript& transcript);

stats::Verdict judge_round(const stats::Result& result);

}  // namespace hello::load
