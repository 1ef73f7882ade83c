#pragma once

#include <string>

#include "stats/result.hpp"
#include "stats/verdict.hpp"

namespace hello::report {

/// The one-screen report: verdict, warnings and failures first, then the figures. Safe for a terminal.
std::string run_text(const stats::Result& result, const stats::Verdict& verdict);

}  // namespace hello::report
