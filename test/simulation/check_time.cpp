#include "checks.hpp"

namespace hello::simulation {
namespace {

/// The generator notices a pause by a late heartbeat, so it may miss this much of each.
constexpr Duration kUnnoticedPause = 12ms;

struct Ends {
  Range<TimePoint> window;
  Range<TimePoint> last_request;  ///< Inside the planned window.
};

/// A count ends the window with the last answer, but evenly spaced requests keep their last gap.
Ends find_ends(const Trial& trial, const Truth& truth) {
  const Scenario& scenario = trial.scenario;
  const TimePoint planned = trial.open_window().end;
  if (trial.gave_up()) return {trial.finish, trial.finish};
  if (!scenario.run.count || trial.interrupted != kNever) return {planned, planned};
  std::uint64_t requests = 0;
  Range<TimePoint> last_answer;
  Range<TimePoint> last_request;
  const auto raise = [](Range<TimePoint>& range, TimePoint low, TimePoint high) {
    range = {std::max(range.low, low), std::max(range.high, high)};
  };
  for (const Fate& fate : truth.fates) {
    if (fate.began < trial.window.start) continue;
    ++requests;
    raise(last_request, fate.ended, fate.ended);
    if (!fate.timed_out())
      raise(last_answer, fate.may_have_timed_out() ? TimePoint() : fate.ended, fate.ended);
  }
  for (const Unsent& unsent : truth.unsent) {
    if (!unsent.in_window) continue;
    ++requests;
    raise(last_request, unsent.dropped.low, unsent.dropped.high);
  }
  if (requests < *scenario.run.count || last_request.low >= planned) return {planned, planned};
  Range<TimePoint> window = last_answer;
  if (window.low == TimePoint())
    window = {last_answer.high == TimePoint() ? last_request.low : window.high, last_request.high};
  if (scenario.is_open_loop() && scenario.run.arrival == load::Arrival::kUniform) {
    if (const auto slots = time_of(scenario.stages, static_cast<double>(requests)))
      raise(window, trial.window.start + *slots, trial.window.start + *slots);
  }
  if (last_request.high >= planned) window.high = planned;
  raise(last_request, window.low, window.high);
  return {{std::min(window.low, planned), std::min(window.high, planned)},
          {std::min(last_request.low, planned), std::min(last_request.high, planned)}};
}

/// The time inside `window` that at least one of `spans` covers.
double covered_seconds(std::vector<Span> spans, Span window) {
  std::ranges::sort(spans, {}, &Span::start);
  Duration total{};
  for (const Span& span : spans) {
    total += span.overlap(window);
    window.start = std::max(window.start, span.end);
  }
  return to_seconds(total);
}

void check_connection_time(const Trial& trial, const Truth& truth, Range<TimePoint> end, Findings& findings) {
  const stats::ConnectionTime& time = trial.result->connection_time.value();
  const std::size_t connections = trial.scenario.run.connections;
  const auto total_until = [&](TimePoint until) {
    return static_cast<double>(connections) * to_seconds(until - trial.window.start);
  };
  findings.compare("connection_time", time.total(), {total_until(end.low), total_until(end.high)});

  std::vector<std::vector<Span>> activities(connections);
  const auto covered = [&] {
    double seconds = 0;
    for (const std::vector<Span>& spans : activities)
      seconds += covered_seconds(spans, {trial.window.start, end.high});
    return seconds;
  };
  for (const Fate& fate : truth.fates)
    activities[trial.connection_of(fate.user)].push_back({fate.began, fate.ended});
  const double in_request = covered();
  for (std::size_t user = 0; user < trial.diary.pauses.size(); ++user) {
    for (const Span& pause : trial.diary.pauses[user])
      activities[trial.connection_of(user)].push_back({pause.start, trial.awake(pause.end)});
  }
  const double thinking = covered() - in_request;
  // A connection that is opening counts as that, whatever its users do. A count cuts the last pauses short.
  findings.compare("connection_time.in_request", time.in_request, {in_request - time.opening, in_request});
  findings.compare("connection_time.thinking", time.thinking,
                   {trial.scenario.run.count ? 0 : thinking - time.opening, thinking});
}

void check_pauses(const Trial& trial, TimePoint last_request, Findings& findings) {
  const stats::Result& result = *trial.result;
  const TimePoint end = std::min(trial.finish, trial.window.start + from_seconds(result.seconds));
  Range<double> paused;
  for (const Span& freeze : trial.generator_freezes) {
    paused.low +=
        to_seconds(std::max<Duration>(0s, freeze.overlap({trial.window.start, end}) - kUnnoticedPause));
    paused.high += to_seconds(freeze.overlap({trial.window.start, last_request}));
  }
  findings.compare("generator_paused in seconds", result.generator_paused * result.seconds, paused);
}

}  // namespace

void check_time(const Trial& trial, const Truth& truth, Findings& findings) {
  const stats::Result& result = *trial.result;
  const load::RunShape& run = trial.scenario.run;
  const Span& window = trial.window;
  if (run.duration)
    findings.require(window.end - window.start == *run.duration, "the window has the wrong length");
  if (run.warmup > 0s)
    findings.require(trial.warmup.end - trial.warmup.start == run.warmup, "the warm-up has the wrong length");
  findings.compare("warmup_seconds", result.warmup_seconds,
                   to_seconds(window.start - std::min(window.start, trial.warmup.start)));
  const Ends ends = find_ends(trial, truth);
  findings.compare("seconds", result.seconds,
                   {to_seconds(ends.window.low - window.start), to_seconds(ends.window.high - window.start)});
  check_connection_time(trial, truth, ends.last_request, findings);
  check_pauses(trial, ends.last_request.high, findings);
}

}  // namespace hello::simulation
