#pragma once

#include <cstdint>
#include <string>

#include "judge/verdict.hpp"
#include "results/result.hpp"

namespace hello::report {

/// The one-screen report: verdict, warnings and failures first, then the figures. Safe for a terminal.
/// Its tables leave out their lesser figures to fit into `columns`.
std::string run_text(const stats::Result& result, const stats::Verdict& verdict,
                     std::size_t columns = SIZE_MAX);

}  // namespace hello::report
