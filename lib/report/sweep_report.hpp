#pragma once

#include <string>

#include "report/sweep.hpp"

namespace hello::report {

/// The verdict, the failures, the warnings and a table of medians. Safe for a terminal.
std::string sweep_text(const Sweep& sweep);

/// A row for each run that has ended: the varied values, the figures, then how it went.
std::string sweep_csv(const Sweep& sweep);

/// A self-contained HTML page.
std::string sweep_page(const Sweep& sweep);

}  // namespace hello::report
