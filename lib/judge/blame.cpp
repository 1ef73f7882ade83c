#include "judge/blame.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "results/step_tallies.hpp"

namespace hello::stats {
namespace {

/// In a shorter window, one burst of requests or one time slice of another process decides every share.
constexpr double kShortestWindowSeconds = 0.05;

constexpr double kNoticeablePause = 0.1;

}  // namespace

bool generator_is_saturated(const Result& result) {
  return result.busiest_thread >= kSaturated && result.seconds >= kShortestWindowSeconds;
}

std::string describe_generator_pause(const Result& result) {
  const double paused = result.unobserved.value_or(result.generator_paused);
  if (paused < kNoticeablePause || result.seconds < kShortestWindowSeconds) return {};
  return fmt::format("the generator was paused for {:.0f}% of the time", paused * 100);
}

bool pauses_explain(const Result& result, Duration delay) {
  // The measure misses the first few milliseconds of each pause.
  constexpr double kAllowance = 1.5;
  return to_seconds(delay) <= kAllowance * result.generator_paused * result.seconds;
}

std::string describe_slow_opening(const Result& result) {
  const auto& time = result.connection_time;
  if (!time || time->opening <= time->total() / 2 || result.seconds < kShortestWindowSeconds) return {};
  const bool generator_at_fault = generator_is_saturated(result) || !describe_generator_pause(result).empty();
  return fmt::format("the connections spent {:.0f}% of their time opening{}",
                     time->opening / time->total() * 100,
                     generator_at_fault ? ", while the generator was short of CPU time" : "");
}

bool was_never_sent(const Step& step) {
  return step.requests.started() == 0 && step.latency.count() == 0 && step.failed_latency.count() == 0;
}

bool ended_in_warmup(const Step& step, const Result& result) {
  return step.in_setup && result.warmup_seconds > 0 && was_never_sent(step);
}

std::string describe_unsent_steps(const Result& result) {
  if (result.tallied_steps && result.tallied_steps->never_sent != 0) {
    return fmt::format("up to {} of the steps were never sent: run longer, or send more requests",
                       format_count(result.tallied_steps->never_sent));
  }
  const auto is_missing = [&](const Step& step) {
    return was_never_sent(step) && !ended_in_warmup(step, result);
  };
  const auto first = std::ranges::find_if(result.steps, is_missing);
  if (first == result.steps.end()) return {};
  const auto others = std::ranges::count_if(result.steps, is_missing) - 1;
  const Step* previous = first == result.steps.begin() ? nullptr : &first[-1];
  const std::string advice =
      !result.has_fixed_steps                      ? "run longer, or send more requests"
      : !first->in_every_round && !first->in_setup ? "run longer, or raise the weight"
      : previous != nullptr && previous->requests.valid == 0 && previous->requests.failed != 0
          ? fmt::format("mend the step '{}', which always failed", printable(previous->name))
      : result.connection_time && result.connection_time->thinking > result.connection_time->total() / 2
          ? "run longer, send more requests or shorten the thinking, so that a round can finish"
          : "run longer, send more requests or use fewer connections, so that a round can finish";
  return fmt::format("the step '{}' {} never sent: {}", printable(first->name),
                     others == 0 ? "was" : fmt::format("and {} more were", others), advice);
}

}  // namespace hello::stats
