#pragma once

#include <string>

#include "stats/progress.hpp"

namespace hello::report {

/// Under 80 columns, with no control characters: the caller moves the cursor.
std::string progress_line(const stats::Progress& progress);

}  // namespace hello::report
