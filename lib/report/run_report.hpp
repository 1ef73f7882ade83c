#pragma once

#include <cstdint>
#include <string>

#include "judge/verdict.hpp"
#include "report/sweep.hpp"
#include "results/result.hpp"

// The forms that the report of one run can take.

namespace hello::report {

/// The one-screen report: verdict, warnings and failures first, then the figures. Safe for a terminal.
/// Its tables leave out their lesser figures to fit into `columns`.
std::string run_text(const stats::Result& result, const stats::Verdict& verdict,
                     std::size_t columns = SIZE_MAX);

/// One run as a self-contained HTML page.
std::string run_page(const stats::Result& result, const stats::Verdict& verdict);

/// The short form, for a pull request.
std::string run_markdown(const stats::Result& result, const stats::Verdict& verdict);

// A run second by second, for other tools.

/// A row per second, warm-up included and marked by its phase.
std::string intervals_csv(const stats::Result& result);

/// An HdrHistogram interval log of request times in nanoseconds, without the seconds of the warm-up.
std::string intervals_hlog(const stats::Result& result);

// JUnit XML, which CI servers show as a list of tests.

/// A test case for the verdict, for each step and for each threshold.
std::string run_junit(const stats::Result& result, const stats::Verdict& verdict);

/// A test case for each run.
std::string sweep_junit(const Sweep& sweep);

}  // namespace hello::report
