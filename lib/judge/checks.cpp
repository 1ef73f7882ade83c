#include "judge/checks.hpp"

#include <fmt/format.h>

#include <span>

#include "base/text.hpp"
#include "base/units.hpp"
#include "judge/blame.hpp"
#include "results/percentiles.hpp"

namespace hello::stats {
namespace {

std::string with_guess(std::string finding, std::string_view name, const std::vector<std::string>& known) {
  const std::string_view nearest = closest_match(name, {known.begin(), known.end()});
  return nearest.empty() ? finding : fmt::format("{}; did you mean '{}'?", finding, printable(nearest));
}

std::string describe_missing_step(const Threshold& threshold, const Result& result) {
  if (result.tallied_steps) return "no step of that name was measured on its own";
  std::vector<std::string> names = step_names(result);
  for (const Result& group : result.groups) std::ranges::move(step_names(group), std::back_inserter(names));
  return with_guess("there is no such step", threshold.step, names);
}

std::string describe_missing_data(const Metric& metric, const Figures& figures) {
  std::string_view word = metric.name;
  const std::string_view name = take_figure_name(word);
  if (!metric.is_declared || word.empty()) return "no data";
  if (const Figure* figure = find_figure(figures, name)) {
    const bool is_count = figure->kind == Figure::Kind::kCount;
    return is_count == (metric.unit != Metric::Unit::kMilliseconds) ? "no data"
           : is_count                                               ? "no data, since that is a count"
                                                                    : "no data, since that is a time";
  }
  std::vector<std::string> names;
  std::ranges::transform(figures, std::back_inserter(names), &Figure::name);
  return with_guess("no data, since the run has no such figure", name, names);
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

Check apply(const Threshold& threshold, const Result& result, const Step* step) {
  const Metric& metric = threshold.metric;
  Check check{.threshold = threshold, .value = metric.of(result, step)};
  if (!check.value) {
    check.finding = describe_missing_data(metric, result.figures);
    return check;
  }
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

}  // namespace

bool limits_errors(const Threshold& threshold) {
  return threshold.upper && threshold.metric.role == Metric::Role::kErrorRate;
}

bool limits_rounds(const Threshold& threshold) {
  return threshold.upper && threshold.metric.role == Metric::Role::kFailedRounds;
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
      checks.push_back({.threshold = *threshold, .finding = describe_missing_step(*threshold, result)});
    }
  }
  return checks;
}

}  // namespace hello::stats
