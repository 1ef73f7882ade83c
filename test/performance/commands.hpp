#pragma once

#include "cli/command_line.hpp"
#include "engine/ledger/request_log.hpp"
#include "live/metrics_server.hpp"
#include "report/outputs.hpp"

namespace hello::performance {

struct Command {
  CommandSpec spec;
  /// Returns the exit status. A UsageError makes it 2, and any other exception 3.
  int (*run)(const CommandLine& command_line);
};

Command run_command();
Command try_command();
Command study_command();
Command import_command();
Command report_command();
Command merge_command();
Command compare_command();

/// The results in a file or in a study's folder, with an empty one for each run of the study that left none.
std::vector<stats::Result> read_all_results(const std::string& path);

// The flags that say where figures go: into a report at the end, or to Prometheus during a run.

inline constexpr TextFlag kTitle{
    {"title", "A name for the run, which every report shows.", "", Option::kLoad | Option::kPerProcess}};

FlagGroup output_flag_group();

/// With `{rank}` replaced. Throws a UsageError if a file cannot be written.
report::Outputs read_outputs(const CommandLine& command_line, unsigned rank = 0);

std::vector<Option> request_log_flags();

/// Null without `--request_log`. Throws a UsageError if the file cannot be written.
std::unique_ptr<load::RequestLog> open_request_log(const CommandLine& command_line, unsigned rank);

FlagGroup metrics_flag_group();

/// Empty without `--metrics_port`.
std::optional<live::MetricsAddress> read_metrics_address(const CommandLine& command_line, unsigned rank);

}  // namespace hello::performance
