#include "generator/max_rate.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/errors.hpp"
#include "generator/rate_search.hpp"
#include "judge/verdict.hpp"

namespace hello::load {
namespace {

using namespace std::chrono_literals;

/// Above capacity a backlog grows all through a run, so a short run could meet its thresholds just by ending
/// in time. A step may fall behind by this share of its length, in the generator or in the server.
constexpr double kLongestBacklogShare = 0.02;

/// Why no run after this one could tell anything, or nothing. A stopped thread stays so, and its share of the
/// rate is never sent.
std::string dead_end(const stats::Result& result) {
  if (!result.internal_error.empty()) return result.internal_error;
  return result.has_warning("script_stopped") ? "the script stopped a thread" : "";
}

/// Runs the steps of one search, and judges each.
class StepRunner {
 public:
  StepRunner(const Plan& plan, const SearchHooks& hooks)
      : hooks_(hooks), settings_(plan.run), config_(plan.config), thresholds_(plan.thresholds) {
    // A least rate says nothing of whether a step was too fast. It judges only the answer.
    std::erase_if(thresholds_, [](const stats::Threshold& threshold) { return !threshold.upper; });
  }

  /// Returns why the step failed, or nothing if it passed.
  std::string run(double rate, stats::Result& result) {
    if (settings_.has_arrivals()) {
      settings_.users->arrival_rate = rate;
      config_["user_rate"] = rate;
    } else {
      settings_.rate = RateProfile::constant(rate);
      config_["rate"] = rate;
    }
    result = hooks_.run(settings_, config_);
    if (std::string problem = missed_limit(result); !problem.empty()) return problem;
    std::string problem = shortfall(result);
    const Duration latency = result.latency.percentile(99).value_or(0s);
    if (problem.empty() || to_seconds(latency) <= result.warmup_seconds) return problem;

    // The window began with fewer requests in flight than it ended with. The cause is either a queue that
    // grows or a latency that is long but steady, and a warm-up as long as that latency tells which.
    RunSettings warmed = settings_;
    warmed.warm_up_until_steady = false;
    warmed.warmup = std::chrono::ceil<std::chrono::milliseconds>(latency);
    stats::Config config = config_;
    config["warmup"] = to_seconds(warmed.warmup);
    result = hooks_.run(warmed, config);
    problem = missed_limit(result);
    if (problem.empty()) problem = shortfall(result);
    if (problem.empty() && !settings_.warm_up_until_steady) {
      settings_ = warmed;
      config_ = config;
    }
    return problem;
  }

 private:
  /// Checks the thresholds, and the backlog that waits in the generator for a free connection.
  std::string missed_limit(const stats::Result& result) const {
    const stats::Verdict verdict = stats::judge(result, thresholds_);
    if (!verdict.passed) return verdict.summary();
    if (std::string problem = dead_end(result); !problem.empty()) return problem;
    if (result.users && result.users->dropped > 0) return "new users found no room";
    const Duration behind = result.send_delay.percentile(90).value_or(0s);
    if (to_seconds(behind) <= kLongestBacklogShare * result.seconds) return {};
    return "it fell " + format_duration(behind) + " behind the schedule";
  }

  /// Checks the backlog wherever it waits: as many requests must end in the window as fell due in it. Those
  /// are counted, not taken from the rate, so it does not matter how many a Poisson schedule happened to
  /// draw.
  std::string shortfall(const stats::Result& result) {
    const auto due = static_cast<double>(result.requests.due());
    double ended = 0;  // The thresholds have already allowed the failures among them.
    for (const stats::Interval& interval : result.intervals) {
      if (interval.phase == stats::Interval::Phase::kMeasure)
        ended += static_cast<double>(interval.valid + interval.failed);
    }
    // The number in flight scatters by its square root, at both ends of the window. The estimate uses the
    // lowest latency of any step, so that a queue cannot widen its own allowance.
    lowest_mean_latency_ = std::min(lowest_mean_latency_, result.latency.mean().value_or(0s));
    const double in_flight = due / result.seconds * to_seconds(lowest_mean_latency_);
    const double scatter = std::sqrt((settings_.arrival == Arrival::kPoisson ? 2 : 1) * in_flight);
    if (due - ended <= std::max(1.0, kLongestBacklogShare * due + 2 * scatter)) return {};
    return fmt::format("the server answered only {}/s, so its backlog grew",
                       format_rate(ended / result.seconds));
  }

  const SearchHooks& hooks_;
  RunSettings settings_;
  stats::Config config_;
  std::vector<stats::Threshold> thresholds_;
  Duration lowest_mean_latency_ = Duration::max();
};

/// Half of what a closed loop manages in a second, so that the search starts near the answer but below it.
/// `probed` gets the result of that second, if it was needed.
double first_rate(const Plan& plan, const SearchHooks& hooks, stats::Result& probed) {
  if (plan.run.has_arrivals()) return *plan.run.users->arrival_rate;
  if (plan.run.rate) return plan.run.rate->opening_rate();
  RunSettings probe = plan.run;
  probe.duration = 1s;
  probed = hooks.run(probe, plan.config);
  return std::max(1.0, std::round(probed.request_rate().value_or(0) / 2));
}

/// Whether more connections would have helped at the step that failed: requests waited for a free one, and
/// not because the server had slowed down since the step that passed.
bool ran_out_of_connections(const stats::Result& failure, const stats::Result& success,
                            const RunSettings& settings) {
  const Duration service_time = failure.service_time.mean().value_or(0s);
  const double in_flight = failure.request_rate().value_or(0) * to_seconds(service_time);
  return in_flight >= 0.9 * static_cast<double>(settings.connections * settings.in_flight) &&
         failure.send_delay.percentile(50).value_or(0s) > service_time / 10 &&
         service_time <= success.service_time.mean().value_or(0s) * 5 / 4;
}

std::string bottleneck_of(const stats::Result& failure, const stats::Result& success,
                          const RunSettings& settings) {
  if (failure.has_warning("generator_saturated")) {
    return "The generator was the limit, so the server may manage more. Add --num_threads, or use more "
           "hosts.";
  }
  if (failure.has_warning("generator_paused"))
    return "The generator was often paused, so the server may manage more. Give it cores of its own.";
  const auto& time = failure.connection_time;
  if (settings.has_arrivals() ? failure.users->peak >= settings.connections
                              : time && time->thinking > 0.5 * time->total())
    return "The number of users was the limit, so the server may manage more. Raise --num_users.";
  if (!ran_out_of_connections(failure, success, settings)) return "The generator was not the limit.";
  return "The generator was not the limit, but every connection was busy: more of them may reach a higher "
         "rate.";
}

void add_steps(stats::Result& result, std::vector<stats::SearchStep> steps) {
  std::vector<std::string> lines;
  lines.reserve(steps.size());
  for (const stats::SearchStep& step : steps)
    lines.push_back(fmt::format("{}/s {}", format_rate(step.asked_rate), step.outcome));
  result.config["find_max_rate"] = lines;
  result.search = std::move(steps);
}

}  // namespace

std::string format_rate(double rate) {
  return format_number(rate, rate < 100 ? 1 : 0);
}

MaxRate find_max_rate(const Plan& plan, const SearchHooks& hooks) {
  MaxRate found;
  RateSearch search(first_rate(plan, hooks, found.result));
  found.stop_reason = dead_end(found.result);
  StepRunner runner(plan, hooks);
  std::vector<stats::SearchStep> steps;
  std::optional<stats::Result> lowest_failure;
  while (search.next() && found.stop_reason.empty() && !(hooks.is_interrupted && hooks.is_interrupted())) {
    const double rate = *search.next();
    std::string problem;
    try {
      problem = runner.run(rate, found.result);
    } catch (const StartError& error) {
      if (steps.empty()) throw;
      found.stop_reason = error.what();
      break;
    }
    const bool passed = problem.empty();
    const char* success = search.is_confirming() ? "confirmed" : "passed";
    steps.push_back({rate, found.result.request_rate().value_or(0), found.result.latency.percentile(99),
                     passed, passed ? success : "failed: " + problem});
    if (hooks.on_step) hooks.on_step(steps.back());
    // Such a step says nothing of the server, so it must not pass for the server's limit.
    found.stop_reason =
        found.result.has_warning("out_of_data")
            ? "the data ran out before the server's limit was found; add rows, or shorten the steps"
            : dead_end(found.result);
    if (!found.stop_reason.empty()) break;
    if (!passed) lowest_failure = found.result;
    search.record(passed);
  }

  add_steps(found.result, std::move(steps));
  found.rate = search.answer();
  if (!found.rate) return found;
  found.result.config["max_rate"] = *found.rate;
  if (!lowest_failure) return found;
  found.bottleneck = bottleneck_of(*lowest_failure, found.result, plan.run);
  if (lowest_failure->has_warning("generator_saturated") || lowest_failure->has_warning("generator_paused"))
    found.result.warnings.push_back({"generator_limit", found.bottleneck});
  return found;
}

}  // namespace hello::load
