#pragma once

#include <memory>
#include <vector>

#include "engine/runner.hpp"
#include "generator/plan/options.hpp"
#include "judge/thresholds.hpp"

// From options to a result:
//
//   const PreparedPlan prepared(make_plan({.url = "http://localhost:8080/", .rate = 100}));
//   stats::Result result = prepared.run({});
//   prepared.conclude(result);

namespace hello::load {

/// Options that are known to make sense together, sorted by who needs them.
struct Plan {
  http::ClientSettings client;
  WorkloadSettings workload;
  RunSettings run;
  bool finds_max_rate = false;  ///< The plan is meant for `find_max_rate`, which sets the rate of each run.
  std::vector<stats::Threshold> thresholds;
  stats::Config config;  ///< What the result says of the settings. It holds no secret.
  /// Options that are valid but probably not what was meant. Show them before the run; the result has them
  /// too.
  std::vector<stats::Warning> warnings;
};

/// Reads the files that are sent or expected, but touches no network. Throws a UsageError that names the
/// option as a flag.
Plan make_plan(const Options& options);

/// A plan whose target is resolved and whose workload is made, so that it can be run several times.
class PreparedPlan {
 public:
  /// Blocks while it looks up the target, and for a workload that must ask the server first. Throws a
  /// UsageError or a StartError.
  explicit PreparedPlan(Plan plan);

  const Plan& plan() const { return plan_; }

  /// The result has the plan's `config` and warnings, and the statistical warnings. Throws a StartError.
  stats::Result run(const RunHooks& hooks) const { return run(plan_.run, plan_.config, hooks); }

  /// The same with another load, which `config` describes.
  stats::Result run(const RunSettings& settings, stats::Config config, const RunHooks& hooks) const;

  /// Call it once, with the last run's result, before judging that. A script's `done` runs here.
  void conclude(stats::Result& result) const { workload_->conclude(result); }

 private:
  Plan plan_;
  http::Target target_;
  std::unique_ptr<Workload> workload_;
};

/// The `threshold_without_unit` warning, if a limit on a time is a bare number. That means seconds, where
/// other tools read milliseconds.
std::optional<stats::Warning> unit_warning(const std::vector<stats::Threshold>& thresholds);

/// Every limit in `lists`, in order, with commas between them. This is a result's `threshold` setting.
std::string joined_thresholds(const std::vector<std::string>& lists);

}  // namespace hello::load
