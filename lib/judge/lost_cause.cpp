#include "judge/lost_cause.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace hello::stats {
namespace {

/// The best that a figure of the whole run can come to: every request that is still to come is valid, and
/// takes no time.
std::optional<double> best_outcome(const Metric& metric, const Progress& progress, double most_requests) {
  const auto to_come = [&](std::uint64_t so_far) {
    return static_cast<std::uint64_t>(std::max(0.0, most_requests - static_cast<double>(so_far)));
  };
  Result best{.requests = progress.requests, .latency = progress.latency.unpack()};
  best.requests.valid += to_come(best.requests.due());
  best.latency.record({}, to_come(best.latency.count()));
  return metric.of(best);
}

bool is_too_long(const Threshold& threshold, const Totals& totals) {
  return totals.count != 0 && !threshold.is_met_by(static_cast<double>(totals.max) / 1e6);
}

/// A step's own limit may take the place of one for every step.
bool surely_applies(const Threshold& threshold, std::string_view step, const std::vector<Threshold>& all) {
  if (threshold.step != kEveryStep) return threshold.step == trim(step);
  return std::ranges::count(all, trim(step), &Threshold::step) == 0;
}

bool is_lost(const Threshold& threshold, const std::vector<Threshold>& all, const Progress& progress,
             std::optional<double> most_requests) {
  const Metric& metric = threshold.metric;
  const bool is_latency = metric.role == Metric::Role::kLatency;
  const bool is_error_rate = metric.role == Metric::Role::kErrorRate;
  if (!threshold.upper) return false;
  if (!threshold.step.empty()) {
    return std::ranges::any_of(progress.steps, [&](const Progress::Step& step) {
      if (!surely_applies(threshold, step.name, all)) return false;
      const auto errors = static_cast<double>(step.requests.not_valid());
      if (is_error_rate && errors > 0)
        return !threshold.is_met_by(errors / most_requests.value_or(kLargestCount));
      return is_latency && metric.rank == 100 && is_too_long(threshold, step.latency.totals);
    });
  }
  if (is_latency && metric.rank == 100) return is_too_long(threshold, progress.latency.totals());
  if (is_latency || is_error_rate) {
    const std::optional<double> best = best_outcome(metric, progress, most_requests.value_or(kLargestCount));
    return best && !threshold.is_met_by(*best);
  }
  if (metric.role == Metric::Role::kFailedRounds && progress.rounds && progress.rounds->failed > 0)
    return !threshold.is_met_by(static_cast<double>(progress.rounds->failed) /
                                most_requests.value_or(kLargestCount));
  return std::ranges::any_of(progress.times, [&](const Progress::Time& time) {
    return metric.name == time.name + ".max" && is_too_long(threshold, time.summary.totals);
  });
}

}  // namespace

std::string why_it_cannot_pass(const Progress& progress, const std::vector<Threshold>& thresholds,
                               std::optional<double> most_requests) {
  if (!progress.window_has_begun) return {};
  bool allows_errors = false;
  for (const Threshold& threshold : thresholds) {
    if (is_lost(threshold, thresholds, progress, most_requests))
      return threshold.text + " could no longer be met";
    allows_errors = allows_errors || (threshold.upper && threshold.metric.unit == Metric::Unit::kFraction);
  }
  if (allows_errors) return {};
  if (progress.rounds && progress.rounds->late_failures > 0) return "a check failed";
  return progress.requests.not_valid() == 0 ? "" : "a request got no valid response";
}

}  // namespace hello::stats
