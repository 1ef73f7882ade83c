#include "generator/live_comparison.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <random>
#include <utility>

#include "base/process.hpp"
#include "cli/flag_values.hpp"
#include "judge/verdict.hpp"

namespace hello::load {
namespace {

using namespace std::chrono_literals;

constexpr Duration kWarmupUntilSteady = 5s;
constexpr int kStints = 4;
constexpr Duration kShortestStint = 4s;

/// A comparison judges a few errors by how they have changed. Past this, a server has failed whatever the
/// other did.
constexpr const char* kUsualErrorLimit = "error_rate<=1%";

/// A misspelled step would otherwise show only once the comparison had used up all its time.
void check_limited_steps(const Plan& plan, const stats::RegressionLimits& limits) {
  std::map<std::string, std::vector<std::string>> steps;
  for (const Plan& part : plan.parts()) {
    auto names = part.workload->possible_steps();
    if (!names) return;
    steps[part.name] = std::move(*names);
  }
  for_flag("max_regression", [&] { limits.check_steps(steps); });
}

Turns::Settings settings_for(const Plan& plan, stats::RegressionLimits limits, bool restarts) {
  check_limited_steps(plan, limits);
  Turns::Settings settings{
      .limits = std::move(limits),
      .groups = {},
      .longest = *plan.run.duration,
      .warmup = plan.run.warm_up_until_steady ? kWarmupUntilSteady : std::max<Duration>(plan.run.warmup, 1s),
      .seed = std::random_device()()};
  Duration stint = std::max({settings.longest / kStints, kShortestStint, 2 * settings.warmup});
  for (const Plan& part : plan.parts()) {
    const LoadSettings& load = part.load;
    settings.groups.push_back(part.name);
    // A load that changes has not been tried until it has all been applied.
    const bool changes = part.workload->traits.timetable || part.config.contains("stages") ||
                         part.config.contains("user_stages") || load.start_after > 0s ||
                         load.duration.value_or(settings.longest) < settings.longest;
    if (changes) settings.shortest = std::max(settings.shortest, settings.longest - 1s);
    restarts = restarts && !changes;
    const Duration think = part.workload->traits.longest_think;
    settings.cannot_pause = settings.cannot_pause || changes || think > 0s || load.user_rate() != nullptr;
    stint = std::max(stint, 10 * think);
  }
  if (restarts) settings.stint = stint;
  return settings;
}

/// Makes a group's result that of its turns alone.
void put_back(stats::Result& result, const stats::Result& taken) {
  const std::uint64_t responses = std::exchange(result.traffic.valid_responses, 0);
  if (responses > 0)
    result.traffic.payload_received =
        result.traffic.payload_received / responses * taken.traffic.valid_responses;
  add_counts(result, taken);
  if (taken.seconds == 0) return;
  result.warmup_seconds = result.seconds - taken.seconds;
  for (std::optional<double>* time : {&result.outage_seconds, &result.failing_seconds}) {
    if (*time) **time *= taken.seconds / result.seconds;
  }
  for (stats::Step& step : result.steps) {
    if (step.failing_seconds) *step.failing_seconds *= taken.seconds / result.seconds;
  }
  result.seconds = taken.seconds;
}

void add_failures(std::vector<std::string>& notes, const stats::Result& result, std::string_view side) {
  for (const auto& [cause, failures] : result.errors) {
    notes.push_back(fmt::format("The {} server had {} x {}; the first expected {}, got {}", side,
                                format_count(failures.count), cause, failures.expected, failures.got));
  }
}

}  // namespace

Plan with_limited_steps(Plan plan, const stats::RegressionLimits& limits) {
  std::ranges::move(limits.steps_in(plan.name), std::back_inserter(plan.load.limited_steps));
  for (Plan& group : plan.groups) group = with_limited_steps(std::move(group), limits);
  return plan;
}

LiveComparison::LiveComparison(const Plan& plan, stats::RegressionLimits limits, bool restarts,
                               TimePoint began)
    : limits_(std::move(limits)),
      turns_(settings_for(plan, limits_, restarts), began),
      thresholds_(plan.thresholds) {
  const auto allows_failures = [](const stats::Threshold& each) {
    return each.step.empty() && limits_errors(each);
  };
  if (std::ranges::none_of(thresholds_, allows_failures))
    thresholds_.push_back(stats::parse_thresholds(kUsualErrorLimit).front());
}

bool LiveComparison::run(const Plans& plans, const std::optional<std::array<pid_t, 2>>& servers,
                         int interrupt_descriptor) {
  const std::array<PreparedPlan::Run, 2> sides{{{plans[0], plans[0].plan()}, {plans[1], plans[1].plan()}}};
  std::vector<Group> groups;
  for (const PreparedPlan::Run& side : sides) std::ranges::copy(side.groups(), std::back_inserter(groups));
  const RunSettings& planned = plans[0].plan().run;

  Turns::CpuOfServer cpu;
  if (servers) {
    cpu = [&](std::size_t side) {
      const std::optional<ProcessUsage> usage = process_tree_usage((*servers)[side]);
      return usage ? std::optional(usage->cpu_seconds) : std::nullopt;
    };
  }
  std::vector<stats::Result> taken(groups.size());
  bool was_conducted = false;
  const auto conduct = [&](Conductor& conductor) {
    taken = turns_.conduct(conductor, cpu);
    was_conducted = true;
  };
  std::vector<stats::Result> results =
      load::run({.threads = planned.threads, .duration = planned.duration}, groups,
                {.interrupt_descriptor = interrupt_descriptor, .conduct = conduct});
  for (std::size_t i = 0; i < results.size(); ++i) put_back(results[i], taken[i]);
  bool is_complete = was_conducted;
  for (const std::size_t side : {0, 1}) {
    const auto first = results.begin() + std::ssize(results) / 2 * static_cast<std::ptrdiff_t>(side);
    stats::Result result = sides[side].finish({first, first + std::ssize(results) / 2});
    plans[side].conclude(result);
    is_complete = is_complete && result.complete;
    totals_[side] ? append_run(*totals_[side], result) : static_cast<void>(totals_[side] = std::move(result));
  }
  return is_complete && turns_.wants_restart();
}

stats::Comparison LiveComparison::conclude(bool was_interrupted) const {
  stats::Comparison comparison = turns_.comparison();
  stats::Comparison::Section& section = comparison.sections.front();
  for (const auto& [side, name] : {std::pair(0, "old"), std::pair(1, "new")}) {
    if (totals_[side]) add_failures(section.notes, *totals_[side], name);
  }
  if (was_interrupted) {
    section.doubts.insert(section.doubts.begin(), "it was interrupted");
  } else if (totals_[1]->requests.due() == 0 && totals_[1]->complete) {
    section.doubts.insert(section.doubts.begin(), "starting and warming up took all of --duration");
  } else if (const stats::Verdict verdict = judge(*totals_[1], thresholds_); !verdict.passed) {
    section.notes.emplace_back("The table is of the turns that both servers finished");
    section.failures.push_back("the new server's run itself failed: " + verdict.summary());
  } else if (const stats::Verdict old = judge(*totals_[0], stats::parse_thresholds("error_rate<=50%"));
             !old.passed) {
    section.doubts.push_back("the old server's run is no measure: " + old.summary());
  }
  if (totals_[0] && totals_[1]) {
    doubt_tallied_steps(section, limits_, *totals_[1]);
    compare_sizes(section, *totals_[0], *totals_[1]);
    comparison.method += fmt::format(
        " The new server gave {} valid responses, so what happens more rarely, or later in its life, is not "
        "seen.",
        format_count(totals_[1]->requests.valid));
  }
  comparison.conclude(turns_.advice());
  return comparison;
}

}  // namespace hello::load
