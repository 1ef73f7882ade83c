#include "judge/warnings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "base/text.hpp"
#include "base/units.hpp"
#include "judge/verdict.hpp"
#include "results/percentiles.hpp"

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
  if (!generator_is_saturated(result)) return {};
  return fmt::format(
      "a generator thread was busy {:.0f}% of the time, so the server may be faster than this; raise "
      "--num_threads, or add machines with --shard",
      result.busiest_thread * 100);
}

std::string generator_paused(const Result& result) {
  const std::string pause = describe_generator_pause(result);
  if (pause.empty()) return {};
  return fmt::format(
      "{}, as by a CPU quota or other work on its machine, and {}; give it cores of its own", pause,
      result.unobserved ? "the server went unobserved meanwhile" : "the pauses count as latency");
}

std::string slow_opening(const Result& result) {
  const std::string opening = describe_slow_opening(result);
  // A run without keep-alive is meant to spend its time so, and an outage has its own line in the report.
  const bool expected = config_text(result.config, "keep_alive") == "false" ||
                        result.config.contains("user_rate") ||
                        result.outage_seconds.value_or(0) > result.seconds / 4;
  if (opening.empty() || (expected && !generator_is_saturated(result))) return {};
  return opening + "; use fewer connections, warm up or run longer";
}

std::string close_race(const Result& result) {
  // A server that goes down also cuts the requests in flight, and no resending would save those.
  const double in_flight =
      static_cast<double>(result.connections.asked) * config_number(result.config, "in_flight").value_or(1);
  if (static_cast<double>(result.close_races) <= (result.outage_seconds > 0 ? in_flight : 0)) return {};
  return fmt::format(
      "{} of the failures look like a race: the server closed a kept-alive connection, without saying so, "
      "just as a request was sent on it; {}",
      format_count(result.close_races),
      result.config.contains("proxy")
          ? "some proxies close after every response, and need --nokeep_alive; otherwise try --resend"
      : config_text(result.config, "resend") == "true"
          ? "--resend repeats a request only once, and only if it is idempotent, which a POST is not; "
            "--nokeep_alive opens a connection for each request"
          : "with --resend an idempotent request is sent once more, as a browser does; for a POST, use "
            "--nokeep_alive");
}

std::string uploads_cut_short(const Result& result) {
  if (result.uploads_cut_short == 0) return {};
  return fmt::format(
      "the server answered {} of the requests before it had taken the whole body; the payload rate counts "
      "only the bytes that it took",
      format_count(result.uploads_cut_short));
}

std::string in_flight_limited(const Result& result) {
  const double asked = config_number(result.config, "in_flight").value_or(1);
  const std::uint64_t most = result.connections.most_in_flight;
  // A schedule or a count may simply not need them all.
  if (most == 0 || static_cast<double>(most) >= asked || result.open_loop ||
      result.config.contains("number_of_requests") ||
      result.connection_time.value_or(ConnectionTime()).thinking > 0) {
    return {};
  }
  return fmt::format("the server allowed {} requests at once on a connection, not the {} of --in_flight",
                     format_count(most), format_number(asked));
}

std::string step_never_sent(const Result& result) {
  return result.requests.started() == 0 ? "" : describe_unsent_steps(result);
}

std::string connections_never_served(const Result& result) {
  const Connections& connections = result.connections;
  if (connections.never_served == 0) return {};
  // With no other connections to set them against, the verdict and the failures say all there is to say.
  if (connections.never_served >= connections.asked || result.requests.valid == 0) return {};
  return fmt::format("{} of {} connections waited in vain, so all the responses came over the other {}",
                     format_count(connections.never_served), format_count(connections.asked),
                     format_count(connections.asked - connections.never_served));
}

std::string rate_unsettled(const Result& result) {
  const double length = result.seconds / 3;
  if (length < 1 || result.config.contains("stages") || result.config.contains("user_stages")) return {};
  // Requests that fail take the rate down with them, and no warm-up would mend that.
  if (result.error_rate() > 0.01) return {};
  Thirds thirds;
  for (const Interval& interval : result.intervals) {
    if (interval.phase != Interval::Phase::kMeasure || interval.seconds <= 0) continue;
    // A second that lies across a boundary is shared between the two thirds.
    double start = 0;
    for (double& count : thirds.counts) {
      const double overlap =
          std::min(interval.start + interval.seconds, start + length) - std::max(interval.start, start);
      count += static_cast<double>(interval.valid) * std::max(0.0, overlap) / interval.seconds;
      start += length;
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

/// Names only percentiles that the report shows or that a threshold asks for.
std::string few_samples(const Result& result) {
  std::map<std::uint64_t, std::vector<std::string>> names_by_samples;
  const auto require = [&](std::uint64_t samples, double percent, const std::string& name) {
    if (samples == 0 || has_enough_samples(samples, percent)) return;
    std::vector<std::string>& names = names_by_samples[samples];
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  };
  for (const Percentile& each : kPercentiles) {
    if (is_shown(each, result.latency.count()))
      require(result.latency.count(), each.percent, std::string(each.label));
  }
  for (const Check& check : judge(result, thresholds_of(result)).checks) {
    const Metric& metric = check.threshold.metric;
    if (!metric.percent || !check.value) continue;
    const Step* step = check.step_index ? &result.steps[*check.step_index] : nullptr;
    require(metric.samples(result, step).count(), *metric.percent,
            step != nullptr ? printable(step->name) + ":" + metric.name : metric.name);
  }
  std::string message;
  for (const auto& [samples, names] : names_by_samples) {
    message += fmt::format("{} ({}) for {}", message.empty() ? "too few samples" : "; too few",
                           format_count(samples), fmt::join(names, ", "));
  }
  return message;
}

}  // namespace

std::string describe_slipped_schedule(const Result& result) {
  const Duration delay = result.send_delay.percentile(99).value_or(0s);
  std::string cause = describe_generator_pause(result);
  if (cause.empty() || !pauses_explain(result, delay)) {
    cause = result.busiest_thread >= kSaturated
                ? "the generator fell behind"
                : "the server fell behind, or there are too few connections for this rate";
  }
  if (result.config.contains("user_rate") && cause.starts_with("the server"))
    cause = "the server fell behind, or --num_users leaves too little room for this rate";
  if (result.requests.unsent != 0) {
    if (result.finding_that(Finding::Effect::kEndsSearch) != nullptr) return {};  // That says why.
    return fmt::format("{} requests were due but never sent: {}", format_count(result.requests.unsent),
                       cause);
  }
  // Below 10 ms it is the operating system's scheduler, and below a tenth of the service time it is harmless.
  if (delay <= 10ms || delay <= result.service_time.percentile(99).value_or(0s) / 10) return {};
  return fmt::format("requests were sent late (p99 {}, counted in their latency): {}", format_duration(delay),
                     cause);
}

void add_statistical_warnings(Result& result) {
  std::ranges::for_each(result.groups, add_statistical_warnings);
  if (!result.groups.empty()) return;
  const Finding derived[] = {{"generator_saturated", generator_saturated(result)},
                             {"generator_paused", generator_paused(result)},
                             {"slow_opening", slow_opening(result)},
                             {"schedule_slipped", describe_slipped_schedule(result)},
                             {"close_race", close_race(result)},
                             {"uploads_cut_short", uploads_cut_short(result)},
                             {"in_flight_limited", in_flight_limited(result)},
                             {"step_never_sent", step_never_sent(result)},
                             {"connections_never_served", connections_never_served(result)},
                             {"rate_unsettled", rate_unsettled(result)},
                             {"few_samples", few_samples(result)}};
  for (const Finding& warning : derived) {
    std::erase_if(result.findings, [&](const Finding& old) { return old.code == warning.code; });
    if (!warning.message.empty()) result.findings.push_back(warning);
  }
}

}  // namespace hello::stats
