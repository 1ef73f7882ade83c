// Compares verdicts with those that the truth calls for. The declaration is in checks.hpp.
#include <fmt/format.h>

#include <algorithm>

#include "base/random.hpp"
#include "checks.hpp"
#include "judge/verdict.hpp"

namespace hello::simulation::users {
namespace {

/// The verdict that the truth calls for. It stays open where the truth is a range that holds a limit.
struct Ruling {
  void fail_if(bool holds, std::string_view reason) {
    if (holds) why_it_fails = reason;
  }

  void keep_below(Range<double> value, double limit, std::string_view name) {
    if (value.low > limit * (1 + 1e-9)) why_it_fails = fmt::format("{} is at least {}", name, value.low);
    may_fail = may_fail || value.high >= limit * (1 - 1e-9);
  }

  std::string thresholds;
  std::string why_it_fails;
  bool may_fail = false;
};

Range<double> share_of(Count part, std::uint64_t whole) {
  const auto divisor = static_cast<double>(std::max<std::uint64_t>(1, whole));
  return {static_cast<double>(part.low) / divisor, static_cast<double>(part.high) / divisor};
}

std::uint64_t errors_of(const Truth& truth) {
  return truth.requests.failed + truth.requests.unfinished + truth.unsent;
}

/// A run has proved nothing unless it has seen each step, each stream that must end, and some message.
bool proves_nothing(const Case& seen, const Truth& truth) {
  for (std::size_t i = 0; i < truth.steps.size(); ++i) {
    const Requests& step = truth.steps[i];
    if (!seen.crowd.steps[i].is_setup && step.latency.count().high == 0) return true;
    if (step.not_yet > 0 && step.not_yet == step.valid) return true;
  }
  const bool has_only_silence =
      truth.requests.valid == truth.left_open && truth.valid_in_window + truth.messages == 0;
  return has_only_silence || truth.requests.valid == truth.left_unended;
}

/// What was cut off counts where it is over the limit, and nowhere else.
void limit_time(const std::string& prefix, const Times& times, Random& random, Ruling& ruling) {
  const char* const words[] = {"max", "p99", "p90", "p50", "mean"};
  const std::string word = words[random.below(std::size(words))];
  Samples all = times.ended;
  if (random.below(2) == 0) all.add(times.cut_off);
  const double near = all.count().high == 0 ? 100 : all.statistic(word, all.count().high).high;
  const double factor = 0.8 + 0.6 * random.fraction();
  const Duration limit =
      std::chrono::ceil<std::chrono::microseconds>(from_seconds(near * factor / 1e3) + 1us);
  ruling.thresholds += fmt::format(",{}{}<{}us", prefix, word, limit / 1us);
  if (times.ended.count().high == 0) return ruling.fail_if(true, prefix + word + " has no data");

  Samples counted = times.ended;
  counted.add_above(times.cut_off, limit);
  Range<double> value{1e18, 0};
  for (std::uint64_t count = counted.count().low; count <= counted.count().high; ++count) {
    const Range<double> possible = counted.statistic(word, count);
    value = {std::min(value.low, possible.low), std::max(value.high, possible.high)};
  }
  ruling.keep_below(value, to_seconds(limit) * 1e3, prefix + word);
}

void limit_rate(std::string_view name, std::uint64_t count, const Case& seen, Random& random,
                Ruling& ruling) {
  const double rate = static_cast<double>(count) / to_seconds(seen.job.duration);
  const auto limit = static_cast<std::uint64_t>(1 + rate * (0.6 + 0.6 * random.fraction()));
  ruling.thresholds += fmt::format(",{}>{}", name, limit);
  ruling.keep_below(static_cast<double>(limit), rate, fmt::format("the limit on {}, which is missed,", name));
}

void limit_speed(const Case& seen, const Truth& truth, Random& random, Ruling& ruling) {
  const Crowd& crowd = seen.crowd;
  const std::uint64_t choice = random.below(truth.times.size() + 2);
  if (choice < truth.times.size()) {
    const auto& [name, times] = *std::next(truth.times.begin(), static_cast<std::ptrdiff_t>(choice));
    if (name != "round" || crowd.has_rounds()) limit_time(name + ".", times, random, ruling);
  } else if (choice == truth.times.size()) {
    limit_time("", {truth.requests.latency, truth.open_ages}, random, ruling);
    // The limit must also hold without the failed requests, which may have been the quick ones.
    ruling.may_fail = ruling.may_fail || truth.requests.failed > truth.timeouts.low;
  } else if (!seen.job.count && truth.tokens_of_ended > 0) {
    limit_rate("token_rate", truth.tokens_of_ended + truth.tokens_of_open, seen, random, ruling);
  } else if (!seen.job.count && crowd.traffic != Traffic::kScenario) {
    limit_rate("message_rate", truth.messages, seen, random, ruling);
  }
}

enum class Allowance { kNone, kErrors, kFailedRounds };

/// Whatever fails sends little, so a limit also bounds the shares of users, rounds, connections and time.
void limit_failures(const Case& seen, const Truth& truth, Allowance allowance, Random& random,
                    Ruling& ruling) {
  constexpr double kNothing = 1e-9;
  const std::uint64_t percent = 1 + random.below(100);
  const double limit = allowance == Allowance::kNone ? kNothing : static_cast<double>(percent) / 100;
  const std::uint64_t rounds = truth.rounds.completed + truth.rounds.failed;
  ruling.keep_below(share_of(truth.stuck, truth.users), limit, "the share of stuck users");
  ruling.keep_below(share_of(truth.starved, seen.evidence.result.connections.asked),
                    allowance == Allowance::kErrors ? limit : kNothing, "the share of starved connections");
  if (allowance == Allowance::kNone) return ruling.fail_if(errors_of(truth) > 0, "there were errors");

  if (allowance == Allowance::kErrors) {
    ruling.thresholds += fmt::format(",error_rate<{}%", percent);
    ruling.keep_below(share_of(errors_of(truth), errors_of(truth) + truth.requests.valid), limit,
                      "error_rate");
    ruling.keep_below(share_of(truth.rounds.stopped_short, rounds), limit, "the share of stopped rounds");
  } else {
    ruling.thresholds += fmt::format(",failed_rounds<{}%", percent);
    ruling.keep_below(share_of(truth.rounds.failed, rounds), limit, "failed_rounds");
    ruling.fail_if(rounds == 0, "no round ended");
    ruling.fail_if(errors_of(truth) > truth.rounds.errors, "there were errors outside the failed rounds");
  }
  // The seeds of plain requests test how long everything is said to have failed.
  if (truth.requests.failed > 0 || !seen.evidence.refusals.empty() || seen.job.freeze_length > 0s)
    ruling.keep_below({0, stats::failing_time().of(seen.evidence.result).value_or(0)}, limit, "failing_time");
}

/// Each thread tells an outage from chance by its own requests, so the failing time moves with the split.
bool parts_failing_times(const std::vector<stats::Threshold>& thresholds, const stats::Result& first,
                         const stats::Result& second) {
  const stats::Metric failing = stats::failing_time();
  return std::ranges::any_of(thresholds, [&](const stats::Threshold& each) {
    return each.metric.unit == stats::Metric::Unit::kFraction &&
           each.is_met_by(failing.of(first).value_or(0)) != each.is_met_by(failing.of(second).value_or(0));
  });
}

}  // namespace

void check_verdicts(const Case& seen, const Truth& truth, const stats::Result* unsplit, Findings& findings) {
  const stats::Result& result = seen.evidence.result;
  if (seen.job.is_healthy(seen.crowd) && truth.unsent == 0 && !seen.crowd.has_request_rate() &&
      !proves_nothing(seen, truth)) {
    const stats::Verdict verdict = judge(result, {});
    findings.require(verdict.passed, "a healthy server failed: " + verdict.summary());
  }

  constexpr int kRulings = 6;
  Random random(seen.job.seed, UINT32_MAX);
  for (int i = 0; i < kRulings; ++i) {
    Ruling ruling;
    ruling.fail_if(proves_nothing(seen, truth), "the run proved nothing");
    limit_failures(seen, truth, static_cast<Allowance>(i % (seen.crowd.has_rounds() ? 3 : 2)), random,
                   ruling);
    if (i > 0 && random.below(4) > 0) limit_speed(seen, truth, random, ruling);

    const std::string text = ruling.thresholds.empty() ? "" : ruling.thresholds.substr(1);
    const std::vector<stats::Threshold> thresholds = stats::parse_thresholds(text);
    const stats::Verdict verdict = judge(result, thresholds);
    const auto require = [&](bool holds, const std::string& truly) {
      if (!holds)
        findings.require(
            false, fmt::format("with '{}', the verdict is '{}', but {}", text, verdict.summary(), truly));
    };
    if (!ruling.why_it_fails.empty()) {
      require(!verdict.passed, ruling.why_it_fails);
    } else if (!ruling.may_fail) {
      require(verdict.passed, "the truth meets every limit");
    }
    if (unsplit == nullptr || parts_failing_times(thresholds, result, *unsplit)) continue;
    const stats::Verdict whole = judge(*unsplit, thresholds);
    require(whole.passed == verdict.passed, "for one thread of one process it is '" + whole.summary() + "'");
  }
}

}  // namespace hello::simulation::users
