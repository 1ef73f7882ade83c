#include "generator/trial.hpp"

#include <algorithm>

namespace hello::load {

using namespace std::chrono_literals;

void without_load(Options& options) {
  options.num_users = 1;
  options.in_flight = 1;
  options.warmup = {};
  options.warm_up_until_steady = false;
  // Polling may take long. A stream that never ends is shown for a moment.
  options.duration = options.scenario ? Duration(1h) : options.workload == "events" ? 2s : options.timeout;
  options.thresholds.clear();
  const auto leave_out = [](auto&... option) { (option.reset(), ...); };
  leave_out(options.num_connections, options.num_threads, options.number_of_requests, options.rate,
            options.stages, options.arrival, options.find_max_rate, options.user_stages, options.user_rate,
            options.server_pid, options.server_metrics, options.shard, options.start_at);
}

Plan one_round_of(Plan plan, Transcript& transcript) {
  plan.run.users = {.arrival_rate = 1, .most_arrivals = 1};
  plan.run.transcript = &transcript;
  if (plan.workload.script) plan.workload.script->has_transcript = true;
  return plan;
}

stats::Verdict judge_round(const stats::Result& result) {
  // After a failure, it goes without saying that later steps were not sent.
  if (result.requests.failed > 0) {
    const auto failed =
        std::ranges::find_if(result.steps, [](const stats::Step& step) { return step.requests.failed > 0; });
    if (failed != result.steps.end())
      return {.passed = false, .reasons = {"the step '" + failed->name + "' failed"}};
  }
  return stats::judge(result, {});
}

}  // namespace hello::load
