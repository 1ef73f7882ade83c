#pragma once

#include "base/command_line.hpp"
#include "base/units.hpp"
#include "load/run_settings.hpp"
#include "load/workload.hpp"

// The flags of one run, turned into settings. Every function throws a UsageError that names the flag.

namespace hello::performance {

struct RunPlan {
  http::ClientSettings client;
  load::WorkloadSettings workload;
  load::RunSettings run;
  stats::Config config;  ///< What the result says of the settings. No secrets.
};

/// Touches no network.
RunPlan read_run_plan(const CommandLine& command_line);

// Its parts, in the order in which they are read, each with its own flags.
FlagGroup target_flag_group();
FlagGroup tls_flag_group();
void read_target(const CommandLine& command_line, RunPlan& plan);

FlagGroup request_flag_group();
void read_request(const CommandLine& command_line, RunPlan& plan);

FlagGroup load_flag_group();
FlagGroup setting_flag_group();
void read_load(const CommandLine& command_line, RunPlan& plan);

/// Whether the target was given as a URL.
bool has_url(const CommandLine& command_line);

}  // namespace hello::performance
