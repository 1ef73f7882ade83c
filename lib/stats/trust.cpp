#include "stats/trust.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <numeric>

#include "base/units.hpp"
#include "stats/percentiles.hpp"
#include "stats/thresholds.hpp"

namespace hello::stats {
namespace {

using namespace std::chrono_literals;

/// Responses in three stretches of equal length.
struct Thirds {
  std::array<double, 3> counts{};

  double mean() const { return (counts[0] + counts[1] + counts[2]) / 3; }
  double least() const { return std::ranges::min(counts); }
  double most() const { return std::ranges::max(counts); }
};

// Each of these returns its warning's message, or nothing.

std::string generator_saturated(const Result& result) {
  // A burst of a few requests keeps any thread busy.
  if (result.busiest_thread < kSaturated || result.seconds < 0.05) return {};
  return fmt::format(
      "a generator thread was busy {:.0f}% of the time, so the server may be faster than this; raise "
      "--num_threads, or add machines with --shard",
      result.busiest_thread * 100);
}

std::string schedule_slipped(const Result& result) {
  constexpr std::string_view kAdvice =
      "the server fell behind, or there are too few connections for this rate";
  if (result.requests.unsent != 0) {
    return fmt::format("{} requests were due but never sent: {}", format_count(result.requests.unsent),
                       kAdvice);
  }
  const Duration delay = result.send_delay.percentile(99).value_or(0s);
  // Below 10 ms it is the operating system's scheduler, and below a tenth of the service time it is harmless.
  if (delay <= 10ms || delay <= result.service_time.percentile(99).value_or(0s) / 10) return {};
  return fmt::format("requests were sent late (p99 {}, counted in their latency): {}", format_duration(delay),
                     result.busiest_thread >= kSaturated ? "the generator fell behind" : kAdvice);
}

/// A request of the warm-up that waits through the whole window is in no figure, but it leaves a gap in a
/// closed loop's sum: rate times mean latency should be at least the number of connections.
std::string connections_stuck_since_warmup(const Result& result) {
  const auto asked = static_cast<double>(result.connections.asked);
  const bool always_waiting = !result.open_loop && !result.config.contains("number_of_requests") &&
                              result.connections.opened <= result.connections.asked &&
                              result.requests.failed == 0;
  if (!always_waiting || result.warmup_seconds == 0 || result.latency.count() == 0 || !result.request_rate())
    return {};
  const double at_work =
      static_cast<double>(result.latency.count()) * to_seconds(*result.latency.mean()) / result.seconds;
  if (at_work >= 0.45 * asked) return {};
  return fmt::format(
      "about {} of {} connections were still waiting for a response from the warm-up, so the latency "
      "describes only the others",
      format_number(asked - at_work), format_number(asked));
}

std::string connections_never_served(const Result& result) {
  if (result.connections.never_served == 0) return connections_stuck_since_warmup(result);
  return fmt::format("{} of {} connections never got a response, so the figures describe only the others",
                     format_count(result.connections.never_served), format_count(result.connections.asked));
}

std::string rate_unsettled(const Result& result) {
  const double length = std::floor(result.seconds / 3);
  if (length < 1 || !config_text(result.config, "stages").empty()) return {};
  Thirds thirds;
  for (const Interval& interval : result.intervals) {
    const double third = std::floor(interval.start / length);
    if (interval.phase == Interval::Phase::kMeasure && third >= 0 && third < 3) {
      thirds.counts.at(static_cast<std::size_t>(third)) += static_cast<double>(interval.valid);
    }
  }
  // Random arrivals scatter by the square root. Connections that move in step, or a first response that takes
  // long, shift up to one response for each request in flight across a boundary.
  const double in_flight = result.open_loop ? result.request_rate().value_or(0) *
                                                  to_seconds(result.service_time.percentile(50).value_or(0s))
                                            : static_cast<double>(result.connections.asked) *
                                                  config_number(result.config, "in_flight").value_or(1);
  const double noise = 4 * std::sqrt(thirds.mean()) + in_flight;
  if (thirds.most() - thirds.least() <= 0.25 * thirds.mean() + noise) return {};
  return fmt::format(
      "the rate never settled: {}, {} and {} a second in the thirds of the run; warm up or run longer",
      format_figure(thirds.counts[0] / length), format_figure(thirds.counts[1] / length),
      format_figure(thirds.counts[2] / length));
}

std::string few_samples(const Result& result) {
  const std::uint64_t samples = result.latency.count();
  if (samples == 0) return {};
  std::map<double, std::string> unsupported;
  for (const Threshold& threshold : thresholds_of(result)) {
    const auto percent = threshold.metric.percent;
    if (percent && !has_enough_samples(samples, *percent))
      unsupported[*percent] = fmt::format("p{}", *percent);
  }
  // Most short runs lack the samples for p99.99. The report leaves it out then, so it alone is no warning.
  if (unsupported.empty() && has_enough_samples(samples, 99.9)) return {};
  for (const Percentile& percentile : kPercentiles) {
    if (!has_enough_samples(samples, percentile.percent)) unsupported[percentile.percent] = percentile.label;
  }
  std::string names;
  for (const auto& [percent, name] : unsupported) names += (names.empty() ? "" : ", ") + name;
  return fmt::format("too few samples ({}) for {}", format_count(samples), names);
}

}  // namespace

void add_statistical_warnings(Result& result) {
  const Warning derived[] = {{"generator_saturated", generator_saturated(result)},
                             {"schedule_slipped", schedule_slipped(result)},
                             {"connections_never_served", connections_never_served(result)},
                             {"rate_unsettled", rate_unsettled(result)},
                             {"few_samples", few_samples(result)}};
  for (const Warning& warning : derived) {
    std::erase_if(result.warnings, [&](const Warning& old) { return old.code == warning.code; });
    if (!warning.message.empty()) result.warnings.push_back(warning);
  }
}

bool is_steady(const std::vector<double>& counts_per_quarter_second) {
  const auto quarters = std::ssize(counts_per_quarter_second);
  const std::ptrdiff_t length = std::max<std::ptrdiff_t>(2, quarters / 4);
  if (quarters < 3 * length) return false;
  Thirds thirds;
  auto from = counts_per_quarter_second.end() - 3 * length;
  for (double& count : thirds.counts) {
    count = std::accumulate(from, from + length, 0.0);
    from += length;
  }
  const bool enough_to_tell = thirds.mean() >= 50 || quarters >= 32;
  return enough_to_tell && thirds.least() > 0 &&
         thirds.most() - thirds.least() <= 0.1 * thirds.mean() + 2 * std::sqrt(thirds.mean());
}

}  // namespace hello::stats
