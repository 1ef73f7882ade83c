#pragma once

#include <string>

#include "results/result.hpp"

// What the report of a capacity search says beyond that of its last run. Both are empty for other runs.

namespace hello::report {

/// The rate that was found, or that there is none.
std::string search_answer(const stats::Result& result);

/// HTML: charts and a table of the steps.
std::string search_steps_html(const stats::Result& result);

}  // namespace hello::report
