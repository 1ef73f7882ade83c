#include "checks.hpp"

namespace hello::simulation {
namespace {

void add_times(const Trial& trial, const Fate& fate, Tally& tally) {
  const TimePoint end = latency_end(trial, fate);
  const bool is_in_latency = fate.outcome != Fate::Outcome::kFailed || fate.timed_out();
  const TimePoint earliest_end = is_in_latency ? end : fate.ended;
  if (is_in_latency || fate.may_have_timed_out()) {
    tally.latency.add(age_at(end, fate), is_in_latency);
    if (trial.scenario.is_open_loop()) {
      tally.service_time.add(end - fate.began, is_in_latency);
      tally.send_delay.add(age_at(fate.began, fate), is_in_latency);
    }
  }
  if (!is_in_latency) tally.failed_latency.add(age_at(fate.ended, fate), !fate.may_have_timed_out());
  tally.all_latency.add({earliest_end - fate.due.high, end - fate.due.low});
  tally.first_byte.add({std::min(fate.first_byte, earliest_end) - fate.due.high,
                        std::min(fate.first_byte, end) - fate.due.low});
}

void add(const Trial& trial, const Fate& fate, Tally& tally) {
  // One that is left over from the warm-up counts with its time and its failure, but not with its success.
  const bool is_left_over = fate.began < trial.window.start;
  if (is_left_over && fate.ended <= trial.window.start) return;
  add_times(trial, fate, tally);
  if (is_left_over && fate.is_valid()) return;
  (fate.is_valid() ? tally.valid : fate.causes.empty() ? tally.unfinished : tally.failed).add(1);
  for (const std::string& cause : fate.causes) tally.causes[cause].add(1, fate.causes.size() == 1);
  if (fate.status != 0 && fate.outcome != Fate::Outcome::kUnfinished && !fate.timed_out())
    tally.statuses[fate.status].add(1);
  tally.resent = {tally.resent.low + fate.resends.low, tally.resent.high + fate.resends.high};
  if (!is_left_over)
    tally.close_races = {tally.close_races.low + fate.close_races.low,
                         tally.close_races.high + fate.close_races.high};
}

void add_unsent(const Trial& trial, const Truth& truth, Tally& tally) {
  for (const Unsent& unsent : truth.unsent) {
    if (!unsent.in_window) continue;
    tally.unsent.add(1, unsent.is_certain);
    for (Samples* samples : {&tally.latency, &tally.all_latency, &tally.first_byte})
      samples->add(unsent.age, unsent.is_certain);
  }
  if (trial.gave_up())
    tally.unsent = *trial.scenario.run.count - tally.valid.low - tally.failed.low - tally.unfinished.low;
}

/// When other connections use up the count, a wait for a connection may count without a request.
void add_unserved_waits(const Trial& trial, Tally& tally) {
  if (trial.scenario.is_open_loop() || !trial.scenario.run.count) return;
  for (const TimePoint since : trial.diary.left_waiting) {
    if (since >= trial.finish) continue;
    for (Samples* samples : {&tally.failed_latency, &tally.all_latency})
      samples->add({0s, trial.finish - std::max(since, trial.window.start)}, false);
  }
}

/// `Figures` is a result or a step.
template <typename Figures>
void compare(const std::string& prefix, const Figures& figures, const Tally& tally, Findings& findings) {
  const stats::RequestCounts& requests = figures.requests;
  findings.compare_count(prefix + "valid", requests.valid, tally.valid);
  findings.compare_count(prefix + "failed", requests.failed, tally.failed);
  findings.compare_count(prefix + "unfinished", requests.unfinished, tally.unfinished);
  findings.compare_count(prefix + "unsent", requests.unsent, tally.unsent);
  findings.compare_count(prefix + "resent", requests.resent, tally.resent);
  findings.compare(prefix + "latency", figures.latency, tally.latency);
  findings.compare(prefix + "failed_latency", figures.failed_latency, tally.failed_latency);
  findings.compare(prefix + "first_byte", figures.first_byte, tally.first_byte);
}

void compare_causes_and_statuses(const stats::Result& result, Tally& tally, Findings& findings) {
  std::uint64_t failures = 0;
  for (const auto& [cause, errors] : result.errors) {
    tally.causes.try_emplace(cause);
    failures += errors.count;
  }
  findings.compare_count("the sum of the errors", failures, tally.failed);
  for (const auto& [cause, count] : tally.causes)
    findings.compare_count("errors." + cause,
                           result.errors.contains(cause) ? result.errors.at(cause).count : 0, count);
  for (const auto& [status, count] : result.statuses) tally.statuses.try_emplace(status);
  for (const auto& [status, count] : tally.statuses) {
    findings.compare_count("statuses." + std::to_string(status),
                           result.statuses.contains(status) ? result.statuses.at(status) : 0, count);
  }
}

}  // namespace

Tally check_requests(const Trial& trial, const Truth& truth, Findings& findings) {
  const stats::Result& result = *trial.result;
  const load::RunShape& run = trial.scenario.run;
  Tally tally;
  std::vector<Tally> steps(trial.scenario.steps);
  for (const Fate& fate : truth.fates) {
    add(trial, fate, tally);
    if (!steps.empty()) add(trial, fate, steps[fate.step]);
  }
  add_unsent(trial, truth, tally);
  add_unserved_waits(trial, tally);

  compare("", result, tally, findings);
  compare_causes_and_statuses(result, tally, findings);
  findings.compare_count("close_races", result.close_races, tally.close_races);
  findings.compare("service_time", result.service_time, tally.service_time);
  findings.compare("send_delay", result.send_delay, tally.send_delay);
  for (std::size_t i = 0; i < steps.size(); ++i)
    compare(result.steps.at(i).name + ":", result.steps.at(i), steps[i], findings);
  if (run.count) {
    const bool reaches_count = !run.duration && trial.interrupted == kNever;
    findings.compare_count("the number of requests", result.requests.started() + result.requests.unsent,
                           {reaches_count ? *run.count : 0, *run.count});
  }
  return tally;
}

}  // namespace hello::simulation
