// Says which limits were met and missed, as they were typed or in words.
#include <fmt/format.h>

#include <algorithm>

#include "report/run_parts.hpp"
#include "report/wording.hpp"

namespace hello::report {
namespace {

/// With more checks than this, those of single steps are summed up, apart from the first few misses.
constexpr std::size_t kMostChecks = 50;
constexpr std::size_t kMostMissesOfSteps = 10;

/// What a metric's times are of, as `requests` or `waits for the first byte`.
std::string times_in_words(const stats::Metric& metric) {
  if (metric.role == stats::Metric::Role::kLatency) return "requests";
  std::string_view rest = metric.name;
  std::string name(stats::take_figure_name(rest));
  if (name.starts_with(stats::kServerTiming))
    return fmt::format("server's times for '{}'", name.substr(stats::kServerTiming.size()));
  if (name == "round") return "rounds";
  std::ranges::replace(name, '_', ' ');
  return name.starts_with("first ") ? "waits for the " + name : fmt::format("times of '{}'", name);
}

/// `95% of the requests of the step 'pay' take under 300 ms`.
std::string limit_in_words(const stats::Threshold& threshold) {
  using enum stats::Metric::Unit;
  const stats::Metric& metric = threshold.metric;
  const std::string bound = fmt::format("{} {}",
                                        threshold.upper ? (threshold.or_equal ? "at most" : "under")
                                                        : (threshold.or_equal ? "at least" : "over"),
                                        metric.format(threshold.limit));
  const std::string place = threshold.step.empty() ? ""
                            : threshold.step == stats::kEveryStep
                                ? " of each step"
                                : fmt::format(" of the step '{}'", threshold.step);
  if (metric.unit == kMilliseconds) {
    const std::string times = times_in_words(metric) + place;
    if (!metric.rank) return fmt::format("On average, the {} take {}", times, bound);
    const double share = threshold.upper ? *metric.rank : 100 - *metric.rank;
    return fmt::format("{} of the {} take {}",
                       share == 100 ? "All"
                       : share == 0 ? "Some"
                                    : fmt::format("{:.10g}%", share),
                       times, bound);
  }
  if (metric.unit == kFraction) {
    return fmt::format("The share of the {}{} that fail is {}",
                       metric.role == stats::Metric::Role::kFailedRounds ? "rounds" : "requests", place,
                       bound);
  }
  if (metric.name == "request_rate") return fmt::format("The rate of valid responses{} is {}", place, bound);
  if (metric.unit == kMbps) return fmt::format("The payload that is {} is {}", metric.name.substr(5), bound);
  std::string_view rest = metric.name;
  std::string_view name = stats::take_figure_name(rest);
  if (rest.empty()) name.remove_suffix(std::string_view("_rate").size());
  return fmt::format("The {} of '{}' is {}", metric.unit == kCount ? "count" : "rate", name, bound);
}

}  // namespace

std::vector<Fact> check_lines(const stats::Verdict& verdict, Wording wording) {
  const bool has_many = verdict.checks.size() > kMostChecks;
  std::vector<Fact> lines;
  std::uint64_t met = 0;
  std::uint64_t missed = 0;
  for (const stats::Check& check : verdict.checks) {
    if (has_many && check.step_index && (check.passed ? ++met > 0 : ++missed > kMostMissesOfSteps)) continue;
    lines.push_back({check.passed ? "Met" : "Missed",
                     wording == Wording::kAsTyped
                         ? check.summary()
                         : fmt::format("{} ({})", limit_in_words(check.threshold), check.summary())});
  }
  if (missed > kMostMissesOfSteps)
    lines.push_back({"Missed", counted(missed - kMostMissesOfSteps, "more limit") + " on single steps"});
  if (met > 0) lines.push_back({"Met", counted(met, "limit") + " on single steps"});
  return lines;
}

}  // namespace hello::report
