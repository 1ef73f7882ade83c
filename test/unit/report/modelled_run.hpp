#pragma once

#include <cmath>
#include <numbers>

#include "../judge/sample_result.hpp"
#include "base/random.hpp"

// Seeded results of a modelled server, for measuring how often `compare` is right.

namespace hello::report {

enum class Regression { kNone, kSlower, kErrorBurst, kSlowSpell, kRareStep, kFailedRepeat };

/// A factor that scatters about 1 by the share `spread`, log-normally.
inline double scatter(Random& random, double spread) {
  const double normal =
      std::sqrt(2 * random.exponential()) * std::cos(2 * std::numbers::pi * random.fraction());
  return std::exp(spread * normal);
}

/// 10 s of a closed loop at 500 requests a second and 20 ms. Speed scatters by 2% between runs, 4% between
/// seconds and 30% between requests. One request in 100 is a rare step, and one in 1,000 fails at once.
inline stats::Result modelled_run(Random& random, Regression regression, int repeat) {
  stats::Result result = stats::sample_result({});
  result.steps = {{"common"}, {"rare"}};
  result.failing_seconds = 0;
  result.config["threshold"] = std::string("error_rate<1%");
  const double run_slowness = scatter(random, 0.02) * (regression == Regression::kSlower ? 1.15 : 1);
  for (; result.seconds < 10; ++result.seconds) {
    const bool in_spell = result.seconds >= 4 && result.seconds < 7;
    const bool down = (regression == Regression::kErrorBurst && in_spell) ||
                      (regression == Regression::kFailedRepeat && repeat == 1);
    const double slowness =
        run_slowness * scatter(random, 0.04) * (regression == Regression::kSlowSpell && in_spell ? 3 : 1);
    stats::Interval interval{.start = result.seconds};
    stats::Histogram latency;
    for (auto left = std::lround(500 / slowness); left > 0; --left) {
      const bool rare = random.fraction() < 0.01;
      stats::Step& step = result.steps[rare ? 1 : 0];
      if (down || random.fraction() < 0.001) {
        const Duration time = std::chrono::milliseconds(1);
        step.failed_latency.record(time);
        result.failed_latency.record(time);
        ++step.requests.failed;
        ++interval.failed;
        continue;
      }
      const double usual = rare && regression == Regression::kRareStep ? 0.06 : 0.02;
      const Duration time = from_seconds(usual * slowness * scatter(random, 0.3));
      step.latency.record(time);
      latency.record(time);
      ++step.requests.valid;
      ++interval.valid;
    }
    interval.latency = stats::PackedHistogram(latency);
    result.intervals.push_back(interval);
    result.latency.add(latency);
    result.traffic.valid_responses = result.requests.valid += interval.valid;
    result.requests.failed += interval.failed;
    *result.failing_seconds += down ? 1 : 0;
  }
  return result;
}

inline std::vector<stats::Result> modelled_runs(Random& random, Regression regression, int repeats) {
  std::vector<stats::Result> runs;
  runs.reserve(repeats);
  for (int repeat = 0; repeat < repeats; ++repeat) runs.push_back(modelled_run(random, regression, repeat));
  return runs;
}

}  // namespace hello::report
