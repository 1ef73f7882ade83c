// Runs a job. The declaration is in evidence.hpp.
#include <algorithm>
#include <stdexcept>

#include "evidence.hpp"
#include "generator/plan.hpp"
#include "results/merge.hpp"
#include "results/result_json.hpp"
#include "site.hpp"
#include "witness.hpp"

namespace hello::simulation::users {
namespace {

/// No job takes this long, unless the generator hangs.
constexpr Duration kLongestJob = 10min;

struct PlannedGroup {
  PlannedGroup(const net::Simulation& simulation, Trial& trial, std::size_t group, std::uint32_t shard)
      : plan(plan_of(arguments_of(trial.job, group, shard))),
        target(plan.client),
        workload(*plan.workload, simulation, trial, group, shard) {}

  static load::Plan plan_of(const std::vector<std::string>& arguments) {
    static const CommandSpec spec = load::run_spec();
    return load::make_plan(CommandLine(spec, arguments));
  }

  load::Plan plan;
  http::Target target;
  WitnessedWorkload workload;
};

/// Each shard has a simulation and a server of its own, and all their clocks agree.
std::vector<stats::Result> play_shard(Trial& trial, std::uint32_t shard) {
  const Job& job = trial.job;
  net::Simulation simulation({.delay = job.link_delay});
  Site site(simulation, trial);
  std::deque<PlannedGroup> planned;
  std::vector<load::Group> groups;
  for (std::size_t group = 0; group < job.crowds.size(); ++group) {
    const PlannedGroup& each = planned.emplace_back(simulation, trial, group, shard);
    groups.push_back({each.plan.load, each.target, each.workload});
  }

  const auto note_phases = [&](const load::Phases& phases) {
    if (phases.interrupted()) return;
    if (shard > 0 && phases.window().start != trial.window.start)
      throw std::logic_error("the shards did not start together");
    trial.window = phases.window();
    trial.start = trial.window.start - job.warmup;
    if (job.freeze_length == 0s) return;
    trial.freeze = {trial.start + job.freeze_onset, trial.start + job.freeze_onset + job.freeze_length};
    simulation.at(trial.freeze.start, [&] { simulation.freeze(site.loop(), job.freeze_length); });
  };
  const std::unique_ptr<net::EventLoop> loop = simulation.make_loop();
  const TimePoint deadline = simulation.now() + kLongestJob;
  load::RunSettings settings = planned.front().plan.run;
  settings.threads = job.threads;
  std::vector<stats::Result> results = run_in({.loop = *loop,
                                               .make_loop = [&] { return simulation.make_loop(); },
                                               .is_interrupted = [&] { return simulation.now() > deadline; },
                                               .on_phases = note_phases},
                                              settings, groups);
  trial.finish = std::max(trial.finish, simulation.now());
  for (std::size_t group = 0; group < results.size(); ++group) {
    results[group].config = planned[group].plan.config;
    results[group].started_at = WallTime(24h);
    planned[group].plan.workload->end_run(results[group]);
  }
  return results;
}

}  // namespace

Trial play(const Job& job) {
  static const std::set<std::string> per_host = load::per_host_settings();
  Trial trial{.job = job, .groups = std::vector<Evidence>(job.crowds.size())};
  std::vector mergers(job.crowds.size(), stats::ShardMerger(per_host));
  for (std::uint32_t shard = 0; shard < job.shards; ++shard) {
    std::vector<stats::Result> results = play_shard(trial, shard);
    for (std::size_t group = 0; group < results.size(); ++group) {
      stats::Result& result = trial.groups[group].result;
      if (job.shards == 1) {
        result = std::move(results[group]);
        continue;
      }
      // Storing a result is slow, so only the first shard shows that nothing is lost on the way.
      mergers[group].add(shard == 0 ? stats::from_json(to_json(results[group])) : std::move(results[group]),
                         "shard");
      if (shard + 1 == job.shards) result = mergers[group].merged();
    }
  }
  return trial;
}

}  // namespace hello::simulation::users
