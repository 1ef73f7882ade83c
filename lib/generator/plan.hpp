#pragma once

#include <deque>
#include <memory>
#include <set>
#include <span>

#include "engine/runner.hpp"
#include "generator/workload_table.hpp"
#include "judge/thresholds.hpp"

// From arguments to a result:
//
//   PreparedPlan prepared(make_plan(CommandLine(run_spec(), {"http://localhost:8080/", "--rate=100"})));
//   stats::Result result = prepared.run(prepared.plan(), {});
//   prepared.conclude(result);

namespace hello::load {

inline constexpr TextFlag kUrl{{"url", "The target as a URL. It may also be given bare."}};
inline constexpr Flag<stats::parse_typed_thresholds> kThreshold{
    {"threshold",
     "Limits that set the exit status, like p99<20ms,error_rate<0.1%,request_rate>5000. STEP:p95<1s is for "
     "one step of a scenario, and *:p95<1s for each.",
     "", Option::kRepeatable | Option::kLoad}};

/// The flags of a run, without those that say where its figures go.
CommandSpec run_spec(const WorkloadTable& table = workload_table());

/// The settings in which the shards of one job may differ.
std::set<std::string> per_host_settings(const WorkloadTable& table = workload_table());

/// Every `--threshold`, with commas between them. This is a result's `threshold` setting.
std::string threshold_text(const CommandLine& arguments);

/// What a search changes from one run to the next.
struct Load {
  RunSettings run;
  LoadSettings load;
  stats::Config config;  ///< What the result says of the settings. It holds no secret.
};

/// Arguments that are known to make sense together, sorted by who needs them.
struct Plan : Load {
  http::ClientSettings client;
  std::unique_ptr<Workload> workload;
  std::string title;       ///< The workload's name, or its file's.
  bool may_print = false;  ///< The workload runs the user's code.
  std::vector<std::string> secrets;
  std::vector<stats::Threshold> thresholds;
  bool finds_max_rate = false;  ///< The plan is meant for `find_max_rate`, which sets the rate of each run.
  bool fails_fast = false;

  /// If there are any, this plan has no workload, and its `load` is that of the group which a search changes.
  std::vector<Plan> groups;
  std::size_t searched_group = 0;
  // Of one of those.
  std::string name;
  bool is_on_other_shards = false;

  /// The groups, or else this plan alone.
  std::span<const Plan> parts() const { return groups.empty() ? std::span(this, 1) : std::span(groups); }
};

/// Reads the files that are sent or expected, but touches no network. With a `transcript`, the plan is for
/// one round of one user, which fills it. Throws a UsageError that names the flag.
Plan make_plan(const CommandLine& arguments, const WorkloadTable& table = workload_table(),
               Transcript* transcript = nullptr);

/// The arguments of one of their groups, as if it were a run of its own.
CommandLine arguments_of_group(const CommandLine& arguments, const std::string& name);

/// A plan whose target is resolved and whose workload is ready, so that it can be run several times.
class PreparedPlan {
 public:
  /// Blocks while it looks up the target, and for a workload that must ask the server first. Throws a
  /// UsageError or a StartError.
  explicit PreparedPlan(Plan plan);

  const Plan& plan() const { return plan_; }

  /// `load` is the plan's own, or one that is made from it. Throws a StartError.
  stats::Result run(const Load& load, RunHooks hooks = {}) const;

  /// Call it once, with the last run's result, before judging that. A script's `done` runs here.
  void conclude(stats::Result& result) const;

  /// One run, for a caller that has the engine carry it out together with others.
  class Run {
   public:
    /// Both outlive it.
    Run(const PreparedPlan& prepared, const Load& load);

    std::span<const Group> groups() const { return groups_; }
    /// Takes the results of those groups.
    stats::Result finish(std::vector<stats::Result> results) const;

   private:
    const Plan& plan_;
    const Load& load_;
    std::deque<LoadSettings> settings_;
    std::vector<Group> groups_;
  };

 private:
  Plan plan_;
  std::deque<http::Target> targets_;  ///< By part.
};

}  // namespace hello::load
