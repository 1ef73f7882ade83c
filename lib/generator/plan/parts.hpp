#pragma once

#include "cli/flag_values.hpp"
#include "cli/input_digest.hpp"
#include "generator/plan.hpp"

// The steps of `make_plan`, in the order in which they run, and the checks that they share.

namespace hello::load {

namespace scenario {
struct Scenario;
}

void plan_target(const Options& options, Plan& plan, InputDigest& digest);
void plan_requests(const Options& options, Plan& plan, InputDigest& digest);
void plan_streams(const Options& options, Plan& plan, InputDigest& digest);
void plan_grpc(const Options& options, Plan& plan, InputDigest& digest);
/// A part of `plan_requests`: --header, --user and the default User-Agent.
void plan_headers(const Options& options, Plan& plan, InputDigest& digest);
/// Makes the requests agree with what --header says about their framing, method and URL, or refuses it as
/// false.
void plan_header_claims(const Options& options, Plan& plan);
void plan_browser(const Options& options, Plan& plan);
void plan_websocket(const Options& options, Plan& plan, InputDigest& digest);
void plan_load(const Options& options, Plan& plan);
/// A part of `plan_load`. If there are users, it sets the number of connections, and for stages the duration.
void plan_users(const Options& options, Plan& plan);
/// How many users the job will have at least.
std::uint64_t fewest_users(const RunSettings& run);
void plan_script(const Options& options, Plan& plan, InputDigest& digest);

// For `--targets`. The file is read first, since it may name the server.
void read_targets_file(const Options& options, Plan& plan);
/// The file's first origin, unless the options name a server.
std::optional<http::Url> origin_from_targets(const Options& options, const Plan& plan);
void plan_targets(const Options& options, Plan& plan, InputDigest& digest);
void check_target_steps(const Plan& plan);

/// Adds what a scenario sends and checks. Its comments, layout and description do not count. Throws a
/// UsageError unless `text` is JSON within a scenario's limits.
void digest_scenario(std::string_view text, InputDigest& digest);

/// Adds the files that a scenario sends, and the columns that it uses of its CSV files.
void digest_scenario_files(const scenario::Scenario& scenario, InputDigest& digest);

inline void require(bool condition, std::string_view otherwise) {
  if (!condition) throw UsageError(std::string(otherwise));
}

/// Returns `value`, or throws a UsageError that names the flag.
inline std::uint64_t within(Bounds bounds, std::string_view flag, std::uint64_t value) {
  return for_flag(flag, [&] { return count_between(bounds.least, bounds.most)(std::to_string(value)); });
}

inline void forbid_together(bool both_given, std::string_view a, std::string_view b, std::string_view why) {
  if (both_given) throw contradiction(a, b, why);
}

}  // namespace hello::load
