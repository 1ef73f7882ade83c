#include "generator/max_rate.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/errors.hpp"
#include "generator/rate_search.hpp"
#include "judge/blame.hpp"
#include "judge/verdict.hpp"

namespace hello::load {
namespace {

using namespace std::chrono_literals;

/// Above capacity a backlog grows all through a run, so a short run could meet its thresholds just by ending
/// in time. A step may fall behind by this share of its length, in the generator or in the server.
constexpr double kLongestBacklogShare = 0.02;

/// Why no run after this one could tell anything, or nothing. Such a step says nothing of the server, so it
/// must not pass for the server's limit.
std::string dead_end(const stats::Result& result) {
  for (const stats::Result& group : result.groups) {
    if (std::string why = dead_end(group); !why.empty()) return why;
  }
  if (!result.internal_error.empty()) return result.internal_error;
  if (const stats::Finding* cause = result.finding_that(stats::Finding::Effect::kCutsShort))
    return cause->message + " before the server's limit was found; add data, or shorten the steps";
  if (const stats::Finding* cause = result.finding_that(stats::Finding::Effect::kEndsSearch))
    return cause->message;
  // Streams that never end may be the load beside the one that is searched.
  const bool is_searched =
      result.groups.empty() && (result.group.empty() || result.config.contains("searched"));
  const bool nothing_ended =
      is_searched && result.has_open_streams() && result.left_open == result.requests.valid;
  return nothing_ended
             ? "no stream ended, so there is no rate of them to find; vary --num_connections in a study"
             : "";
}

/// The part of a step's result whose rate the search sets.
const stats::Result& searched_in(const stats::Result* result, const Plan& plan) {
  return result->groups.empty() ? *result : result->groups[plan.searched_group];
}

bool generator_was_paused(const stats::Result& result) {
  return !describe_generator_pause(result).empty();
}

/// Runs the steps of one search, and judges each.
class StepRunner {
 public:
  StepRunner(const Plan& plan, const SearchHooks& hooks) : plan_(plan), hooks_(hooks), step_(plan) {}

  /// Returns why the step failed, or nothing if it passed.
  std::string run(double rate, stats::Result& result) {
    const bool of_users = step_.load.user_rate() != nullptr;
    step_.load.pace = of_users ? Pace(UserRate{rate}) : RequestRate{RateProfile::constant(rate)};
    step_.config[of_users ? "user_rate" : "rate"] = rate;
    result = hooks_.run(step_);
    if (std::string problem = missed_limit(result); !problem.empty()) return problem;
    std::string problem = shortfall(searched_in(&result, plan_));
    const Duration latency = searched_in(&result, plan_).latency.percentile(99).value_or(0s);
    if (problem.empty() || to_seconds(latency) <= result.warmup_seconds) return problem;

    // The window began with fewer requests in flight than it ended with. The cause is either a queue that
    // grows or a latency that is long but steady, and a warm-up as long as that latency tells which.
    Load warmed = step_;
    warmed.run.warm_up_until_steady = false;
    warmed.run.warmup = std::chrono::ceil<std::chrono::milliseconds>(latency);
    warmed.config["warmup"] = to_seconds(warmed.run.warmup);
    result = hooks_.run(warmed);
    problem = missed_limit(result);
    if (problem.empty()) problem = shortfall(searched_in(&result, plan_));
    if (problem.empty() && !step_.run.warm_up_until_steady) step_ = warmed;
    return problem;
  }

 private:
  /// Checks the thresholds, and the backlog that waits in the generator for a free connection.
  std::string missed_limit(const stats::Result& whole) const {
    // A lower limit, such as request_rate>1000, applies to the rate that is found, and not to each step.
    const stats::Verdict verdict = stats::judge(whole, plan_.thresholds, stats::Limits::kUpperOnly);
    if (!verdict.passed) return verdict.summary();
    if (std::string problem = dead_end(whole); !problem.empty()) return problem;
    const stats::Result& result = searched_in(&whole, plan_);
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
    const double scatter = std::sqrt((step_.load.arrival == Arrival::kPoisson ? 2 : 1) * in_flight);
    if (due - ended <= std::max(1.0, kLongestBacklogShare * due + 2 * scatter)) return {};
    return fmt::format("the server answered only {}/s, so its backlog grew",
                       format_rate(ended / result.seconds));
  }

  const Plan& plan_;
  const SearchHooks& hooks_;
  Load step_;
  Duration lowest_mean_latency_ = Duration::max();
};

/// Half of what a closed loop manages in a second, so that the search starts near the answer but below it.
/// `probed` gets the result of that second, if it was needed.
double first_rate(const Plan& plan, const SearchHooks& hooks, stats::Result& probed) {
  if (const UserRate* rate = plan.load.user_rate()) return rate->per_second;
  if (const RateProfile* rate = plan.load.request_rate()) return rate->opening_rate();
  Load probe = static_cast<const Load&>(plan);
  probe.run.duration = 1s;
  probed = hooks.run(probe);
  return std::max(1.0, std::round(searched_in(&probed, plan).request_rate().value_or(0) / 2));
}

/// Whether more connections would have helped at the step that failed: requests waited for a free one, and
/// not because the server had slowed down since the step that passed.
bool ran_out_of_connections(const stats::Result& failure, const stats::Result& success,
                            const LoadSettings& settings) {
  const Duration service_time = failure.service_time.mean().value_or(0s);
  const double in_flight = failure.request_rate().value_or(0) * to_seconds(service_time);
  return in_flight >= 0.9 * static_cast<double>(settings.connections * settings.in_flight) &&
         failure.send_delay.percentile(50).value_or(0s) > service_time / 10 &&
         service_time <= success.service_time.mean().value_or(0s) * 5 / 4;
}

std::string bottleneck_of(const stats::Result& failure, const stats::Result& success,
                          const LoadSettings& settings) {
  if (generator_is_saturated(failure)) {
    return "The generator was the limit, so the server may manage more. Add --num_threads, or use more "
           "hosts.";
  }
  if (generator_was_paused(failure))
    return "The generator was often paused, so the server may manage more. Give it cores of its own.";
  const auto& time = failure.connection_time;
  if (settings.user_rate() != nullptr ? failure.users->peak >= settings.connections
                                      : time && time->thinking > 0.5 * time->total())
    return "The number of users was the limit, so the server may manage more. Raise --num_users.";
  if (!ran_out_of_connections(failure, success, settings)) return "The generator was not the limit.";
  return "The generator was not the limit, but every connection was busy: more of them may reach a higher "
         "rate.";
}

void record_search(stats::Result& result, std::vector<stats::SearchStep> steps) {
  std::vector<std::string> lines;
  lines.reserve(steps.size());
  for (const stats::SearchStep& step : steps)
    lines.push_back(fmt::format("{}/s {}", format_rate(step.asked_rate), step.outcome));
  result.config["find_max_rate"] = lines;
  result.search = std::move(steps);
  result.is_search = true;
}

void add_doubts(stats::Result& result, const RateSearch& search) {
  if (const auto odd = search.contradiction()) {
    result.findings.push_back(
        {"speed_changed",
         fmt::format(
             "The server's speed changed during the search: it passed at {}/s, but "
             "failed twice at {}/s. Search again when its machine is quiet, or with a longer --duration.",
             format_rate(odd->passed), format_rate(odd->failed))});
  }
  if (search.ran_out_of_trials())
    result.findings.push_back(
        {"search_unsettled",
         "The steps kept contradicting each other, so the search stopped at its limit of steps."});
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
  std::map<double, stats::Result> passes;
  std::map<double, stats::Result> failures;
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
    const stats::Result& searched = searched_in(&found.result, plan);
    steps.push_back({rate, searched.request_rate().value_or(0), searched.latency.percentile(99), passed,
                     passed ? success : "failed: " + problem});
    if (hooks.on_step) hooks.on_step(steps.back());
    found.stop_reason = dead_end(found.result);
    if (!found.stop_reason.empty()) break;
    (passed ? passes : failures)[rate] = found.result;
    search.record(passed);
  }

  found.rate = search.answer();
  if (found.rate) found.result = std::move(passes.at(*found.rate));
  record_search(found.result, std::move(steps));
  add_doubts(found.result, search);
  if (!found.rate) return found;
  found.result.config["max_rate"] = found.result.max_rate.emplace(*found.rate);
  if (!search.ceiling()) return found;
  found.result.config["failing_rate"] = found.result.failing_rate.emplace(*search.ceiling());
  const stats::Result& failure = searched_in(&failures.at(*search.ceiling()), plan);
  found.bottleneck = bottleneck_of(failure, searched_in(&found.result, plan), plan.load);
  if (generator_is_saturated(failure) || generator_was_paused(failure))
    found.result.findings.push_back({"generator_limit", found.bottleneck});
  return found;
}

}  // namespace hello::load
