#include "judge/verdict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "base/text.hpp"
#include "base/units.hpp"
#include "judge/blame.hpp"
#include "judge/shortfalls.hpp"
#include "results/percentiles.hpp"

namespace hello::stats {
namespace {

constexpr std::size_t kMostNamedMisses = 10;

bool limits_errors(const Threshold& threshold) {
  return threshold.upper && threshold.metric.role == Metric::Role::kErrorRate;
}

bool limits_rounds(const Threshold& threshold) {
  return threshold.upper && threshold.metric.role == Metric::Role::kFailedRounds;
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
  check.finding =
      fmt::format("was {} of the {}, but every request failed for {} of the time ({} of {})",
                  format_percent(*check.value), limits_rounds(check.threshold) ? "rounds" : "requests",
                  format_percent(*share), format_duration(from_seconds(*share * result.seconds)),
                  format_duration(from_seconds(result.seconds)));
  check.value = share;
}

Check apply(const Threshold& threshold, const Result& result, const Step* step) {
  const Metric& metric = threshold.metric;
  Check check{.threshold = threshold, .value = metric.of(result, step), .finding = "no data"};
  if (!check.value) return check;
  check.finding = "was " + metric.format(check.value);
  if (metric.samples) {
    const std::optional<double> ended =
        to_milliseconds(statistic(metric.samples(result, step), {}, metric.rank));
    if (!threshold.upper) check.value = ended;
    check.finding = (ended < check.value ? "was at least " : "was ") + metric.format(check.value);
    if (metric.format(ended) != metric.format(check.value))
      check.finding += ", with what failed or was cut off";
  }
  if (threshold.upper && metric.role == Metric::Role::kLatency) include_failed_requests(check, result, step);
  if ((limits_errors(threshold) || limits_rounds(threshold)) && !result.open_loop)
    include_failing_time(check, result, step);
  check.passed = threshold.is_met_by(*check.value);
  return check;
}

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

/// Errors fail a run, except where a limit on `error_rate` or `failed_rounds` decides.
std::string unlimited_errors(const Result& result, const std::vector<Check>& checks) {
  std::uint64_t errors = result.requests.not_valid();
  if (result.rounds && std::ranges::any_of(checks, limits_rounds, &Check::threshold))
    errors -= std::min(errors, result.rounds->errors);
  for (const Check& check : checks) {
    if (!limits_errors(check.threshold)) continue;
    if (check.threshold.step.empty()) return {};
    if (check.step_index) errors -= std::min(errors, result.steps[*check.step_index].requests.not_valid());
    if (check.threshold.step == kEveryStep && !check.step_index && result.tallied_steps)
      errors -= std::min(errors, result.tallied_steps->not_valid);
  }
  if (errors == 0) return {};
  return describe_errors(errors, result.requests) +
         (errors == result.requests.not_valid() ? "" : " that no limit allows for");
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

}  // namespace

std::string Verdict::summary() const {
  if (!passed) return fmt::format("{}", fmt::join(reasons, "; "));
  return checks.empty() ? "every response was valid" : "every threshold was met";
}

VerdictRecord Verdict::record() const {
  VerdictRecord record{passed, summary()};
  for (const Check& check : checks)
    record.thresholds.push_back({check.threshold.text, check.value, check.passed});
  return record;
}

Verdict judge(const Result& result, const std::vector<Threshold>& thresholds) {
  Verdict verdict{.checks = apply_all(thresholds, result)};
  const std::vector<std::string> unlimited_shortfalls = apply_shortfalls(result, verdict.checks);
  verdict.step_problems = step_problems(result, verdict.checks);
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
    object(unlimited_errors(result, verdict.checks));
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
  std::size_t missed = 0;
  for (const Check& check : verdict.checks) {
    if (!check.passed && ++missed <= kMostNamedMisses) object("missed " + check.summary());
  }
  if (missed > kMostNamedMisses) object(fmt::format("missed {} more", missed - kMostNamedMisses));
  if (result.is_search && !result.max_rate) object("no rate was confirmed");
  const std::string pause = describe_generator_pause(result);
  if (!pause.empty() && !verdict.reasons.empty() && pauses_explain_failure(result, verdict.checks))
    object(pause + ", so the server may not be at fault");
  verdict.passed = verdict.reasons.empty();
  return verdict;
}

}  // namespace hello::stats
