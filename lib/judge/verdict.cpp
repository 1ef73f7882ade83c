#include "judge/verdict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <span>

#include "base/text.hpp"
#include "base/units.hpp"
#include "judge/blame.hpp"
#include "judge/diagnosis/diagnosis.hpp"
#include "judge/shortfalls.hpp"

namespace hello::stats {
namespace {

constexpr std::size_t kMostNamedMisses = 10;
constexpr double kMostUnobserved = 0.5;

/// Whether the check's limit says how much of a shortfall is allowed.
bool bounds(const Check& check, Shortfall::Of of, const Result& result, bool rounds_have_a_limit) {
  if (limits_rounds(check.threshold)) return of != Shortfall::Of::kConnections;
  if (!limits_errors(check.threshold) || (of != Shortfall::Of::kConnections && rounds_have_a_limit))
    return false;
  return check.threshold.step.empty() ||
         (of == Shortfall::Of::kUsers && check.step_index && result.steps[*check.step_index].in_setup);
}

/// Holds each shortfall against the limits that bound it. Returns those that none does, which fail the run.
std::vector<std::string> apply_shortfalls(const Result& result, std::vector<Check>& checks) {
  const bool rounds_have_a_limit = std::ranges::any_of(checks, limits_rounds, &Check::threshold);
  std::vector<std::string> unlimited;
  for (const Shortfall& shortfall : shortfalls(result)) {
    // The requests that stopped a round have failed, and answer to their own limits.
    bool is_limited = shortfall.of == Shortfall::Of::kRounds;
    for (Check& check : checks) {
      if (!bounds(check, shortfall.of, result, rounds_have_a_limit)) continue;
      is_limited = true;
      if (!check.passed || check.threshold.is_met_by(shortfall.share)) continue;
      check.finding += ", but " + shortfall.text;
      check.value = shortfall.share;
      check.passed = false;
    }
    if (!is_limited) unlimited.push_back(shortfall.text);
  }
  return unlimited;
}

std::string describe_errors(std::uint64_t errors, const RequestCounts& requests) {
  const std::uint64_t due = requests.due();
  return fmt::format("{} of {} requests ({}) got no valid response", format_count(errors), format_count(due),
                     format_percent(static_cast<double>(errors) / static_cast<double>(due)));
}

/// Errors fail a run, except where a limit on `error_rate` or `failed_rounds` decides.
std::string unlimited_errors(const Result& result, const std::vector<Check>& checks) {
  std::set<std::size_t> limited_steps;
  std::uint64_t in_steps = 0;
  for (const Check& check : checks) {
    if (!limits_errors(check.threshold)) continue;
    if (check.threshold.step.empty()) return {};
    if (check.step_index) limited_steps.insert(*check.step_index);
    if (check.threshold.step == kEveryStep && !check.step_index && result.tallied_steps)
      in_steps = result.tallied_steps->not_valid;
  }
  // An error that two limits allow must not count twice, or it would excuse one that no limit allows.
  const bool limits_all_rounds =
      result.rounds && std::ranges::any_of(checks, limits_rounds, &Check::threshold);
  std::uint64_t in_rounds = limits_all_rounds ? result.rounds->errors : 0;
  in_rounds -= std::min(in_rounds, in_steps);
  for (const std::size_t index : limited_steps) {
    const Step& step = result.steps[index];
    in_steps += step.requests.not_valid();
    // The setup of a user who arrives for one round is part of that round.
    if (!step.in_setup || result.config.contains("user_rate"))
      in_rounds -= std::min(in_rounds, step.requests.failed);
  }
  const std::uint64_t errors =
      result.requests.not_valid() - std::min(result.requests.not_valid(), in_steps + in_rounds);
  if (errors == 0) return {};
  return describe_errors(errors, result.requests) +
         (errors == result.requests.not_valid() ? "" : ", and no limit covers them");
}

/// Answers that mean "not yet" are valid, so a short run could otherwise pass with a check that never held.
bool never_passed(const Step& step) {
  return step.not_yet != 0 && step.not_yet == step.requests.valid;
}

std::vector<std::string> step_problems(const Result& result, const std::vector<Check>& checks) {
  std::vector<std::string> problems(result.steps.size());
  std::vector<bool> errors_allowed(result.steps.size());
  for (const Check& check : checks) {
    if (check.passed && (limits_errors(check.threshold) || limits_rounds(check.threshold))) {
      if (check.step_index) errors_allowed[*check.step_index] = true;
      if (check.threshold.step.empty()) errors_allowed.assign(errors_allowed.size(), true);
    }
    if (!check.passed && check.step_index) problems[*check.step_index] = "missed " + check.summary();
  }
  for (std::size_t i = 0; i < problems.size(); ++i) {
    const Step& step = result.steps[i];
    if (step.in_every_round && was_never_sent(step)) problems[i] = "it was never sent";
    if (never_passed(step)) problems[i] = "it was polled, but its checks never held";
    if (problems[i].empty() && step.requests.not_valid() != 0 && !errors_allowed[i])
      problems[i] = describe_errors(step.requests.not_valid(), step.requests);
  }
  return problems;
}

/// Streams can stay open and show life, although the window has nothing to measure.
bool nothing_arrived(const Result& result) {
  return result.left_open == result.requests.valid && result.traffic.valid_responses == 0 &&
         std::ranges::none_of(result.figures,
                              [](const Figure& each) { return each.is_by_second && each.count > 0; });
}

std::string early_end(const Result& result) {
  if (!result.internal_error.empty())
    return printable(result.failed_part + " failed: " + result.internal_error, 520);
  if (result.complete) return "";
  const Finding* cause = result.finding_that(Finding::Effect::kCutsShort);
  return "the run was cut short" + (cause == nullptr ? "" : ": " + printable(cause->message));
}

/// Whether the generator's pauses could be why a limit on speed was missed, or why requests timed out.
bool pauses_explain_failure(const Result& result, const std::vector<Check>& checks) {
  if (result.errors.contains("timeout") && result.errors.at("timeout").count > 0 &&
      pauses_explain(result, from_seconds(result.timeout_seconds))) {
    return true;
  }
  return std::ranges::any_of(checks, [&](const Check& check) {
    const Metric& metric = check.threshold.metric;
    if (check.passed || !check.value || metric.unit == Metric::Unit::kFraction ||
        check.threshold.upper == metric.higher_is_better) {
      return false;
    }
    return metric.unit != Metric::Unit::kMilliseconds ||
           pauses_explain(result, from_seconds((*check.value - check.threshold.limit) / 1000));
  });
}

/// Latency leaves the generator's pauses out, so it says nothing of a server that was mostly not watched.
std::string unobserved_limits(const Result& result, const std::vector<Check>& checks) {
  const auto is_met_limit_on_time = [](const Check& check) {
    return check.passed && check.threshold.upper &&
           check.threshold.metric.unit == Metric::Unit::kMilliseconds;
  };
  if (result.unobserved <= kMostUnobserved || std::ranges::none_of(checks, is_met_limit_on_time)) return {};
  const std::string pause = describe_generator_pause(result);
  return pause.empty() ? "" : pause + ", so it saw too little to say that the limits on time were met";
}

std::vector<Threshold> only(Limits which, std::vector<Threshold> thresholds) {
  std::erase_if(thresholds,
                [&](const Threshold& each) { return which == Limits::kUpperOnly && !each.upper; });
  return thresholds;
}

void add_misses(Verdict& verdict) {
  std::size_t missed = 0;
  for (const Check& check : verdict.checks) {
    if (!check.passed && ++missed <= kMostNamedMisses) verdict.reasons.push_back("missed " + check.summary());
  }
  if (missed > kMostNamedMisses)
    verdict.reasons.push_back(fmt::format("missed {} more", missed - kMostNamedMisses));
}

bool allows_failures(const Check& check) {
  return check.threshold.step.empty() && (limits_errors(check.threshold) || limits_rounds(check.threshold));
}

/// `of_run` are the checks of the run that `result` is a group of. They allow the failures of a group that
/// has no such limit of its own, and so must bound its shortfalls too.
Verdict judge_alone(const Result& result, const std::vector<Threshold>& thresholds,
                    std::vector<Check>& of_run) {
  std::vector<Check> bounding = apply_all(thresholds, result);
  const auto own = std::ssize(bounding);
  const bool leans_on_run = std::ranges::none_of(bounding, allows_failures);
  if (leans_on_run) bounding.insert(bounding.end(), of_run.begin(), of_run.end());
  for (Check& check : std::span(bounding).subspan(static_cast<std::size_t>(own))) {
    if (!check.passed || !allows_failures(check) || result.open_loop) continue;
    include_failing_time(check, result, nullptr);
    check.passed = check.threshold.is_met_by(*check.value);
  }
  const std::vector<std::string> unlimited_shortfalls = apply_shortfalls(result, bounding);
  if (leans_on_run) of_run.assign(bounding.begin() + own, bounding.end());
  Verdict verdict{.checks = {bounding.begin(), bounding.begin() + own},
                  .step_problems = step_problems(result, bounding)};
  const auto object = [&](std::string reason) {
    if (!reason.empty()) verdict.reasons.push_back(std::move(reason));
  };
  object(early_end(result));
  if (result.requests.valid == 0) {
    object("no response was valid");
    object(describe_slow_opening(result));
  } else {
    if (result.requests.valid == result.left_unended)
      object("no stream reached its end: run longer, or raise --timeout");
    if (nothing_arrived(result)) object("the streams brought no message inside the window");
    object(unlimited_errors(result, bounding));
    if (std::ranges::any_of(result.steps,
                            [](const Step& step) { return step.in_every_round && was_never_sent(step); }))
      object(describe_unsent_steps(result));
  }
  if (result.requests.valid != 0) std::ranges::for_each(unlimited_shortfalls, object);
  for (const Step& step : result.steps) {
    if (never_passed(step))
      object(fmt::format("step '{}' was polled, but its checks never held", printable(step.name)));
  }
  for (const Finding& finding : result.findings) {
    if (finding.effect == Finding::Effect::kFails) object(printable(finding.message, 500));
  }
  add_misses(verdict);
  const std::string pause = describe_generator_pause(result);
  if (!pause.empty() && !verdict.reasons.empty() && pauses_explain_failure(result, verdict.checks))
    object(pause + ", so the server may not be at fault");
  if (verdict.reasons.empty()) object(unobserved_limits(result, verdict.checks));
  verdict.passed = verdict.reasons.empty();
  if (!verdict.passed) verdict.diagnoses = diagnose(result, verdict.checks);
  return verdict;
}

/// The run's limits on steps. For a group that has no steps, one on every step is for the group itself.
std::vector<Threshold> limits_on_steps(const std::vector<Threshold>& of_run, const Result& group) {
  std::vector<Threshold> limits;
  const auto is_named = [](const Threshold& threshold) {
    return [&](const Step& step) { return trim(step.name) == threshold.step; };
  };
  for (const Threshold& threshold : of_run) {
    if (threshold.step != kEveryStep && std::ranges::none_of(group.steps, is_named(threshold))) continue;
    limits.push_back(threshold);
    if (group.steps.empty() && !group.tallied_steps) limits.back().step.clear();
  }
  return limits;
}

Verdict judge_groups(const Result& total, const std::vector<Threshold>& thresholds, Limits which) {
  std::vector<Threshold> of_total = thresholds;
  std::erase_if(of_total, [&](const Threshold& threshold) {
    return std::ranges::any_of(
        total.groups, [&](const Result& group) { return !limits_on_steps({threshold}, group).empty(); });
  });
  Verdict verdict{.checks = apply_all(of_total, total)};
  for (const Result& group : total.groups) {
    std::vector<Threshold> limits = limits_on_steps(thresholds, group);
    std::ranges::move(only(which, thresholds_of(group)), std::back_inserter(limits));
    const Verdict& own = verdict.groups.emplace_back(judge_alone(group, limits, verdict.checks));
    if (!own.passed)
      verdict.reasons.push_back(fmt::format("in {}, {}", printable(group.group), own.summary()));
  }
  if (!total.complete && verdict.reasons.empty()) verdict.reasons.push_back(early_end(total));
  add_misses(verdict);
  if (std::string unobserved = unobserved_limits(total, verdict.checks); !unobserved.empty())
    verdict.reasons.push_back(std::move(unobserved));
  if (!std::ranges::all_of(verdict.checks, &Check::passed))
    verdict.diagnoses = diagnose(total, verdict.checks);
  return verdict;
}

}  // namespace

std::string Verdict::summary() const {
  if (!passed) return fmt::format("{}", fmt::join(reasons, "; "));
  const auto has_checks = [](const Verdict& each) { return !each.checks.empty(); };
  return checks.empty() && std::ranges::none_of(groups, has_checks) ? "every response was valid"
                                                                    : "every threshold was met";
}

VerdictRecord Verdict::record() const {
  VerdictRecord record{passed, summary()};
  for (const Check& check : checks)
    record.thresholds.push_back({check.threshold.text, check.value, check.passed});
  std::ranges::transform(groups, std::back_inserter(record.groups), &Verdict::record);
  record.diagnoses = diagnoses;
  return record;
}

Verdict judge(const Result& result, const std::vector<Threshold>& thresholds, Limits which) {
  std::vector<Check> none;
  Verdict verdict = result.groups.empty() ? judge_alone(result, only(which, thresholds), none)
                                          : judge_groups(result, only(which, thresholds), which);
  if (result.is_search && !result.max_rate) verdict.reasons.emplace_back("no rate was confirmed");
  verdict.passed = verdict.reasons.empty();
  return verdict;
}

}  // namespace hello::stats
