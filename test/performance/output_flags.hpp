#pragma once

#include <vector>

#include "cli/command_line.hpp"
#include "live/metrics_server.hpp"
#include "report/outputs.hpp"

// The flags that say where figures go: into a report at the end, or to Prometheus during a run.

namespace hello::performance {

FlagGroup output_flag_group();

/// With `{rank}` replaced. Throws a UsageError if a file cannot be written.
report::Outputs read_outputs(const CommandLine& command_line, unsigned rank = 0);

FlagGroup metrics_flag_group();

/// Empty without `--metrics_port`.
std::optional<live::MetricsAddress> read_metrics_address(const CommandLine& command_line, unsigned rank);

}  // namespace hello::performance
