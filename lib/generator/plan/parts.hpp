#pragma once

#include "generator/plan.hpp"
#include "http/header_claims.hpp"

// The steps of `make_plan`, in the order in which they run. Each declares the flags that it reads.

namespace hello::load {

FlagGroup target_flags();
FlagGroup tls_flags();
/// The URL, the protocol and the proxy.
void plan_target(Planning& planning);

FlagGroup header_flags();
/// Returns what the headers claim of the requests, which can be checked only once the workload is made.
http::HeaderClaims plan_headers(Planning& planning, const WorkloadKind& kind);

FlagGroup load_flags();
FlagGroup user_flags();
FlagGroup shard_flags();
Demand plan_load(const CommandLine& arguments, Plan& plan);
/// Makes the workload's timetable the pace. `file` is the flag that it came from.
void plan_timetable(const CommandLine& arguments, const Option& file, Plan& plan);

/// TLS and the way to the server, for the URL that the workload has settled.
void plan_route(Planning& planning);

/// One group's plan, or that of a run without groups if `name` is empty.
Plan plan_part(const CommandLine& arguments, const WorkloadTable& table, Transcript* transcript,
               const std::string& name);

FlagGroup group_flags();
Plan plan_groups(const CommandLine& arguments, const WorkloadTable& table);

/// Throws a UsageError if a threshold names a step or a figure that the plan cannot have.
void check_thresholds(const Plan& plan);

FlagGroup server_watch_flags();
void plan_server_watch(const Planning& planning, RunSettings& run);

}  // namespace hello::load
