#pragma once

#include <cstdint>
#include <string>

#include "report/sweep.hpp"

namespace hello::report {

/// The verdict, the failures, the warnings and a table of medians. Safe for a terminal.
/// A table that is wider than `columns` is cut in two.
std::string sweep_text(const Sweep& sweep, std::size_t columns = SIZE_MAX);

/// A row for each run that has ended: the varied values, the figures, then how it went.
std::string sweep_csv(const Sweep& sweep);

/// A self-contained HTML page.
std::string sweep_page(const Sweep& sweep);

}  // namespace hello::report
