// Limits for a reader who did not write them. The declaration is in run_parts.hpp.
#include <fmt/format.h>

#include <algorithm>

#include "report/run_parts.hpp"

namespace hello::report {
namespace {

/// What a metric's times are of, as `requests` or `times to the first byte`.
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

}  // namespace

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

}  // namespace hello::report
