#include <fmt/format.h>

#include "checks.hpp"
#include "judge/verdict.hpp"

namespace hello::simulation {
namespace {

/// An upper limit that is just below `truth` must be missed, and one just above it must be met.
void check_limit(const stats::Result& result, const std::string& figure, Range<double> truth,
                 Findings& findings) {
  stats::Threshold threshold{.text = figure, .metric = stats::parse_metric(figure)};
  threshold.limit = truth.low * (1 - 1e-6);
  std::vector<stats::Threshold> thresholds{threshold};
  threshold.limit = truth.high * (1 + 1e-6) + 1e-9;
  thresholds.push_back(threshold);
  const stats::Verdict verdict = stats::judge(result, thresholds);
  findings.require(!verdict.passed && !verdict.checks[0].passed && verdict.checks[1].passed,
                   fmt::format("limits around {} of {} to {} were misjudged: it {}", figure, truth.low,
                               truth.high, verdict.checks[0].finding));
}

Range<double> worse(Range<double> a, Range<double> b) {
  return {std::max(a.low, b.low), std::max(a.high, b.high)};
}

Range<double> error_rate(const Tally& tally) {
  const auto share = [&](std::uint64_t unsent) {
    const auto errors = static_cast<double>(tally.failed.low + tally.unfinished.low + unsent);
    return errors == 0 ? 0 : errors / (errors + static_cast<double>(tally.valid.low));
  };
  return {share(tally.unsent.low), share(tally.unsent.high)};
}

}  // namespace

// The other checks have passed, so the result's window, failing time, starved connections and numbers of
// samples are true.
void check_verdict(const Trial& trial, const Tally& tally, Findings& findings) {
  const stats::Result& result = *trial.result;
  const bool sent_every_step =
      std::ranges::all_of(result.steps, [](const stats::Step& step) { return step.first_byte.count() > 0; });
  const bool is_flawless = result.complete && tally.valid.low > 0 && error_rate(tally).high == 0 &&
                           result.connections.starved == 0;
  findings.require(stats::judge(result, {}).passed == (is_flawless && sent_every_step),
                   "the verdict without thresholds is wrong");
  if (tally.valid.low == 0 || result.seconds == 0) return;

  const std::string statistics[] = {"p50", "p99", "mean", "max"};
  const std::string& statistic = statistics[trial.scenario.run.seed % std::size(statistics)];
  const std::uint64_t samples = result.latency.count();
  check_limit(result, statistic,
              worse(tally.latency.statistic(statistic, samples),
                    tally.all_latency.statistic(statistic, samples + result.failed_latency.count())),
              findings);
  check_limit(result, "first_byte." + statistic,
              tally.first_byte.statistic(statistic, result.first_byte.count()), findings);
  check_limit(result, "request_rate", static_cast<double>(result.traffic.valid_responses) / result.seconds,
              findings);
  findings.compare("error_rate", result.error_rate().value(), error_rate(tally));
  const double failing_share = trial.scenario.is_open_loop() ? 0 : *result.failing_seconds / result.seconds;
  const double starved_share =
      static_cast<double>(result.connections.starved) / static_cast<double>(result.connections.asked);
  check_limit(result, "error_rate", worse(error_rate(tally), std::max(failing_share, starved_share)),
              findings);
}

}  // namespace hello::simulation
