#pragma once

#include <vector>

#include "base/command_line.hpp"
#include "report/outputs.hpp"
#include "stats/thresholds.hpp"

// The flags of every command that ends in a report.

namespace hello::performance {

FlagGroup output_flag_group();

/// With `{rank}` replaced. Throws a UsageError if a file cannot be written.
report::Outputs read_outputs(unsigned rank = 0);

/// The limits of every `--threshold`. Warns on standard error of a time that has no unit.
std::vector<stats::Threshold> read_thresholds(const CommandLine& command_line);

}  // namespace hello::performance
