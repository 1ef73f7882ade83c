// How often `compare --max_regression=5%` is right about modelled runs. Saved results may often be
// inconclusive, but must not pass a regression.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "modelled_run.hpp"
#include "report/comparison.hpp"

namespace hello::report {
namespace {

constexpr int kPairs = 40;

struct Verdicts {
  int failed = 0;
  int inconclusive = 0;
  int passed = 0;
};

Verdicts verdicts_on(Regression regression, int repeats) {
  Random random(static_cast<std::uint64_t>(regression) * 10 + repeats);
  Verdicts verdicts;
  for (int pair = 0; pair < kPairs; ++pair) {
    auto before = modelled_runs(random, Regression::kNone, repeats);
    const auto outcome = compare_saved(pair_up(std::move(before), modelled_runs(random, regression, repeats)),
                                       stats::RegressionLimits("5%"))
                             .outcome;
    using enum stats::Comparison::Outcome;
    ++(outcome == kFailed ? verdicts.failed : outcome == kPassed ? verdicts.passed : verdicts.inconclusive);
  }
  fmt::print("{} on each side: {} failed, {} inconclusive, {} passed\n", repeats, verdicts.failed,
             verdicts.inconclusive, verdicts.passed);
  return verdicts;
}

void expect_caught(Regression regression, int least_failed) {
  for (const int repeats : {1, 3}) {
    const Verdicts verdicts = verdicts_on(regression, repeats);
    EXPECT_EQ(verdicts.passed, 0);
    EXPECT_GE(verdicts.failed, least_failed);
  }
}

TEST(ComparisonAccuracy, NoChange) {
  EXPECT_LE(verdicts_on(Regression::kNone, 1).failed, kPairs / 10);
  EXPECT_LE(verdicts_on(Regression::kNone, 3).failed, kPairs / 20);
}

TEST(ComparisonAccuracy, SlowerThroughout) {
  expect_caught(Regression::kSlower, kPairs / 4);
}

TEST(ComparisonAccuracy, ABurstOfErrors) {
  expect_caught(Regression::kErrorBurst, kPairs);
}

TEST(ComparisonAccuracy, ASlowSpell) {
  expect_caught(Regression::kSlowSpell, 0);
}

TEST(ComparisonAccuracy, ARareStep) {
  expect_caught(Regression::kRareStep, kPairs);
}

TEST(ComparisonAccuracy, OneRepeatOfThreeFails) {
  EXPECT_EQ(verdicts_on(Regression::kFailedRepeat, 3).failed, kPairs);
}

}  // namespace
}  // namespace hello::report
