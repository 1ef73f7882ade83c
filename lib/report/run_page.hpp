#pragma once

#include <string>

#include "judge/verdict.hpp"
#include "results/result.hpp"

namespace hello::report {

/// One run as a self-contained HTML page.
std::string run_page(const stats::Result& result, const stats::Verdict& verdict);

}  // namespace hello::report
