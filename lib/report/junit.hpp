#pragma once

#include <string>

#include "judge/verdict.hpp"
#include "report/sweep.hpp"
#include "results/result.hpp"

// JUnit XML, which CI servers show as a list of tests.

namespace hello::report {

/// A test case for the verdict, for each step and for each threshold.
std::string run_junit(const stats::Result& result, const stats::Verdict& verdict);

/// A test case for each run.
std::string sweep_junit(const Sweep& sweep);

}  // namespace hello::report
