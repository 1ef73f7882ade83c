#include "judge/diagnosis/diagnosis.hpp"

#include <algorithm>

namespace hello::stats {
namespace {

constexpr std::size_t kMostDiagnoses = 2;

bool misses_rate(const Check& check) {
  return !check.passed && check.value && !check.threshold.upper && check.threshold.metric.higher_is_better;
}

/// The lowest limit on the time of a request that was missed. Without one, what stands out is slow.
Duration bar_of_slowness(const Result& result, const std::vector<Check>& checks) {
  std::optional<Duration> bar;
  for (const Check& check : checks) {
    if (!misses_time(check) || check.threshold.metric.is_declared) continue;
    if (check.step_index && !result.slowest.empty() && check.threshold.step != result.slowest.front().step)
      continue;
    bar = std::min(bar.value_or(Duration::max()), from_seconds(check.threshold.limit / 1000));
  }
  return bar.value_or(2 * result.latency.percentile(50).value_or(Duration()));
}

/// The slowest requests may be of a step that has met its own limit, or the limit on some other time.
bool slowest_explain_miss(const Result& result, const std::vector<Check>& checks) {
  return !result.slowest.empty() && std::ranges::any_of(checks, [&](const Check& check) {
    const Threshold& limit = check.threshold;
    return misses_time(check) && (!limit.metric.is_declared || limit.metric.name.starts_with("round.")) &&
           (!check.step_index || limit.step == result.slowest.front().step);
  });
}

}  // namespace

bool misses_time(const Check& check) {
  return !check.passed && check.value && check.threshold.upper &&
         check.threshold.metric.unit == Metric::Unit::kMilliseconds;
}

std::vector<Finding> diagnose(const Result& result, const std::vector<Check>& checks) {
  std::vector<Finding> found;
  const auto add = [&](FindingCode code, std::string sentence) {
    const bool is_clear = !sentence.empty();
    if (is_clear && found.size() < kMostDiagnoses) found.push_back({code, std::move(sentence)});
    return is_clear;
  };
  const bool has_failed_since = add("failures_began", describe_onset_of_failures(result));
  const bool is_slow = std::ranges::any_of(checks, misses_time);
  if (!is_slow && (has_failed_since || std::ranges::none_of(checks, misses_rate))) return found;

  const Duration bar = bar_of_slowness(result, checks);
  // Each of these would also look like the next.
  const bool is_local = slowest_explain_miss(result, checks) &&
                        (add("slow_connecting", describe_slow_connecting(result, bar)) ||
                         add("slow_place", describe_slow_place(result, bar)));
  if (!is_local && add("stall", describe_stall(result, bar))) return found;
  if (!add("rate_stopped_following", describe_knee(result)) && is_slow)
    add("latency_grew", describe_growth(result));
  add("server_at_cpu_limit", describe_cpu_limit(result));
  return found;
}

}  // namespace hello::stats
