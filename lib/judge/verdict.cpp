#include "judge/verdict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "base/text.hpp"
#include "base/units.hpp"
#include "judge/blame.hpp"
#include "results/percentiles.hpp"

namespace hello::stats {
namespace {

constexpr std::size_t kMostNamedMisses = 10;

bool limits_errors(const Threshold& threshold) {
  return threshold.upper && threshold.metric.name == "error_rate";
}

void include_failed_requests(Check& check, const Result& result, const Step* step) {
  const Metric& metric = check.threshold.metric;
  const std::optional<double> all = with_failed_requests(metric).of(result, step);
  if (all <= check.value) return;
  if (metric.format(all) != metric.format(check.value)) {
    check.finding = fmt::format("was {} with the failed requests, {} without", metric.format(all),
                                metric.format(check.value));
  }
  check.value = all;
}

void include_failing_time(Check& check, const Result& result, const Step* step) {
  const std::optional<double> share = failing_time().of(result, step);
  if (!share || share <= check.value || check.threshold.is_met_by(*share)) return;
  check.finding = fmt::format(
      "was {} of the requests, but every request failed for {} of the time ({} of {})",
      format_percent(*check.value), format_percent(*share),
      format_duration(from_seconds(*share * result.seconds)), format_duration(from_seconds(result.seconds)));
  check.value = share;
}

std::string describe_stuck_users(const Result& result) {
  if (!result.users || result.users->stuck_in_setup == 0) return {};
  return fmt::format("{} of {} users never got through setup", format_count(result.users->stuck_in_setup),
                     format_count(result.users->started));
}

/// A user whose setup fails sends little, so its failures are few among the requests of the others.
void include_stuck_users(Check& check, const Result& result) {
  if (!result.users || result.users->started == 0) return;
  const double share =
      static_cast<double>(result.users->stuck_in_setup) / static_cast<double>(result.users->started);
  if (share <= check.value || check.threshold.is_met_by(share)) return;
  check.finding += ", but " + describe_stuck_users(result);
  check.value = share;
}

Check apply(const Threshold& threshold, const Result& result, const Step* step) {
  Check check{.threshold = threshold, .value = threshold.metric.of(result, step), .finding = "no data"};
  if (!check.value) return check;
  check.finding = "was " + threshold.metric.format(check.value);
  if (threshold.upper && threshold.metric.is_latency) include_failed_requests(check, result, step);
  if (limits_errors(threshold) && !result.open_loop) include_failing_time(check, result, step);
  if (limits_errors(threshold) && (step == nullptr || step->in_setup)) include_stuck_users(check, result);
  check.passed = threshold.is_met_by(*check.value);
  return check;
}

/// Applies a limit for every step to those that have only a tally. A tally has no percentiles, but none of a
/// step's times is longer than its longest request.
Check apply_to_tallies(const Threshold& threshold, const Result& result) {
  const TalliedSteps& steps = *result.tallied_steps;
  Check check{.threshold = threshold};
  if (steps.never_sent != 0) {
    check.finding = fmt::format("no data for {} of the steps", format_count(steps.never_sent));
    return check;
  }
  if (limits_errors(threshold)) {
    check.value = steps.highest_error_rate;
    check.finding = "was at most " + format_percent(*check.value);
    if (!result.open_loop) include_failing_time(check, result, nullptr);
  } else if (threshold.upper && threshold.metric.unit == Metric::Unit::kMilliseconds) {
    check.value = to_milliseconds(steps.longest);
    check.finding = fmt::format("the longest request took {}; with so many steps, each request must meet it",
                                format_duration(steps.longest));
  } else {
    check.finding = "not measured for so many steps; name those that matter";
  }
  check.passed = check.value && threshold.is_met_by(*check.value);
  return check;
}

/// A step's own limit takes the place of an earlier limit for every step.
bool applies_to(const Step& step, const Threshold& threshold, std::span<const Threshold> later) {
  const auto names_it = [&](const Threshold& each) { return each.step == trim(step.name); };
  if (threshold.step != kEveryStep) return names_it(threshold);
  return std::ranges::none_of(
      later, [&](const Threshold& each) { return names_it(each) && each.bounds_the_same_as(threshold); });
}

std::vector<Check> apply_all(const std::vector<Threshold>& thresholds, const Result& result) {
  std::vector<Check> checks;
  for (auto threshold = thresholds.begin(); threshold != thresholds.end(); ++threshold) {
    if (threshold->step.empty()) {
      checks.push_back(apply(*threshold, result, nullptr));
      continue;
    }
    const bool for_every_step = threshold->step == kEveryStep;
    const std::size_t earlier = checks.size();
    for (std::size_t i = 0; i < result.steps.size(); ++i) {
      const Step& step = result.steps[i];
      if (!applies_to(step, *threshold, {threshold + 1, thresholds.end()})) continue;
      if (for_every_step && ended_in_warmup(step, result)) continue;
      Check& check = checks.emplace_back(apply(*threshold, result, &step));
      check.step_index = i;
      check.threshold.step = step.name;
      if (for_every_step) check.threshold.text.replace(0, kEveryStep.size(), printable(step.name));
    }
    if (for_every_step && result.tallied_steps) {
      checks.push_back(apply_to_tallies(*threshold, result));
    } else if (for_every_step ? result.steps.empty() : checks.size() == earlier) {
      checks.push_back({.threshold = *threshold,
                        .finding = result.tallied_steps ? "no step of that name was measured on its own"
                                                        : "there is no such step"});
    }
  }
  return checks;
}

std::string describe_errors(std::uint64_t errors, const RequestCounts& requests) {
  const std::uint64_t due = requests.due();
  return fmt::format("{} of {} requests ({}) got no valid response", format_count(errors), format_count(due),
                     format_percent(static_cast<double>(errors) / static_cast<double>(due)));
}

/// Errors fail a run, except where an `error_rate` threshold decides.
std::string unlimited_errors(const Result& result, const std::vector<Check>& checks) {
  std::uint64_t errors = result.requests.not_valid();
  for (const Check& check : checks) {
    if (!limits_errors(check.threshold)) continue;
    if (check.threshold.step.empty()) return {};
    if (check.step_index) errors -= std::min(errors, result.steps[*check.step_index].requests.not_valid());
    if (check.threshold.step == kEveryStep && !check.step_index && result.tallied_steps)
      errors -= std::min(errors, result.tallied_steps->not_valid);
  }
  if (errors == 0) return {};
  return describe_errors(errors, result.requests) +
         (errors == result.requests.not_valid() ? "" : " outside the steps that have an error_rate limit");
}

std::vector<std::string> step_problems(const Result& result, const std::vector<Check>& checks) {
  std::vector<std::string> problems(result.steps.size());
  std::vector<bool> errors_allowed(result.steps.size());
  for (const Check& check : checks) {
    if (check.passed && limits_errors(check.threshold)) {
      if (check.step_index) errors_allowed[*check.step_index] = true;
      if (check.threshold.step.empty()) errors_allowed.assign(errors_allowed.size(), true);
    }
    if (!check.passed && check.step_index) problems[*check.step_index] = "missed " + check.summary();
  }
  for (std::size_t i = 0; i < problems.size(); ++i) {
    const Step& step = result.steps[i];
    if (step.in_every_round && was_never_sent(step)) problems[i] = "it was never sent";
    if (problems[i].empty() && step.requests.not_valid() != 0 && !errors_allowed[i])
      problems[i] = describe_errors(step.requests.not_valid(), step.requests);
  }
  return problems;
}

std::string early_end(const Result& result) {
  if (!result.internal_error.empty()) {
    const std::string culprit = result.has_warning("script_failed") ? "the script" : "the generator";
    return culprit + " failed: " + printable(result.internal_error, 500);
  }
  if (result.complete) return "";
  const auto cause = std::ranges::find(result.warnings, "out_of_data", &Warning::code);
  return "the run was cut short" + (cause == result.warnings.end() ? "" : ": " + printable(cause->message));
}

/// Whether the generator's pauses could be why a limit on speed was missed, or why requests timed out.
bool pauses_explain_failure(const Result& result, const std::vector<Check>& checks) {
  if (result.errors.contains("timeout") && result.errors.at("timeout").count > 0 &&
      pauses_explain(result, from_seconds(config_number(result.config, "timeout").value_or(0)))) {
    return true;
  }
  return std::ranges::any_of(checks, [&](const Check& check) {
    const Metric& metric = check.threshold.metric;
    if (check.passed || !check.value || metric.unit == Metric::Unit::kFraction ||
        check.threshold.upper == metric.higher_is_better()) {
      return false;
    }
    return metric.unit != Metric::Unit::kMilliseconds ||
           pauses_explain(result, from_seconds((*check.value - check.threshold.limit) / 1000));
  });
}

}  // namespace

std::string Verdict::summary() const {
  if (!passed) return fmt::format("{}", fmt::join(reasons, "; "));
  return checks.empty() ? "every response was valid" : "every threshold was met";
}

Verdict judge(const Result& result, const std::vector<Threshold>& thresholds) {
  Verdict verdict{.checks = apply_all(thresholds, result)};
  verdict.step_problems = step_problems(result, verdict.checks);
  const auto object = [&](std::string reason) {
    if (!reason.empty()) verdict.reasons.push_back(std::move(reason));
  };
  object(early_end(result));
  if (result.requests.valid == 0) {
    object("no response was valid");
    object(describe_slow_opening(result));
  } else {
    object(unlimited_errors(result, verdict.checks));
    if (std::ranges::any_of(result.steps,
                            [](const Step& step) { return step.in_every_round && was_never_sent(step); }))
      object(describe_unsent_steps(result));
  }
  // Their failures may all lie in the warm-up, or in steps that have no limit of their own.
  const auto judges_setup = [&](const Check& check) {
    return limits_errors(check.threshold) &&
           (check.threshold.step.empty() || (check.step_index && result.steps[*check.step_index].in_setup));
  };
  if (std::ranges::none_of(verdict.checks, judges_setup)) object(describe_stuck_users(result));
  const auto unmet_poll = std::ranges::find(result.warnings, "polling_never_passed", &Warning::code);
  if (unmet_poll != result.warnings.end()) object(printable(unmet_poll->message));
  std::size_t missed = 0;
  for (const Check& check : verdict.checks) {
    if (!check.passed && ++missed <= kMostNamedMisses) object("missed " + check.summary());
  }
  if (missed > kMostNamedMisses) object(fmt::format("missed {} more", missed - kMostNamedMisses));
  if (result.config.contains("find_max_rate") && !result.config.contains("max_rate"))
    object("no rate was confirmed");
  const std::string pause = describe_generator_pause(result);
  if (!pause.empty() && !verdict.reasons.empty() && pauses_explain_failure(result, verdict.checks))
    object(pause + ", so the server may not be at fault");
  verdict.passed = verdict.reasons.empty();
  return verdict;
}

}  // namespace hello::stats
