#include "report/comparison.hpp"

#include <gmock/gmock.h>

#include "../judge/sample_result.hpp"
#include "base/errors.hpp"

namespace hello::report {
namespace {

using namespace std::chrono_literals;
using stats::Result;
using stats::sample_result;
using testing::ContainsRegex;
using testing::HasSubstr;

Result at_rate(std::uint64_t rate, const char* encoding = nullptr) {
  Result result = sample_result({rate, rate, rate, rate});
  if (encoding != nullptr) result.study = stats::StudyPlace{.varied = {{"encoding", encoding}}};
  return result;
}

TEST(Comparison, FailsOnlyWhenAskedAndOnlyPastTheLimit) {
  const Comparison slower = compare({at_rate(1000)}, {at_rate(900)}, 0.05);
  EXPECT_TRUE(slower.regressed);
  EXPECT_THAT(slower.text, ContainsRegex("request_rate +1,000/s +900/s +-10.0% +2.0% +worse"));
  EXPECT_FALSE(compare({at_rate(1000)}, {at_rate(900)}, 0.15).regressed);
  EXPECT_FALSE(compare({at_rate(1000)}, {at_rate(900)}, std::nullopt).regressed);
  EXPECT_FALSE(compare({at_rate(900)}, {at_rate(1000)}, 0).regressed);
  EXPECT_TRUE(compare({at_rate(1000)}, {sample_result({1000, 1000, 1000, 1000}, 12ms)}, 0.05).regressed);
}

TEST(Comparison, TellsNoiseFromARamp) {
  const Comparison noisy =
      compare({sample_result({800, 1200, 900, 1100})}, {sample_result({1100, 700, 1000, 800})}, 0);
  EXPECT_FALSE(noisy.regressed);
  EXPECT_THAT(noisy.text, ContainsRegex("request_rate[^\n]*within the noise"));
  EXPECT_TRUE(compare({sample_result({500, 1000, 1500, 2000})}, {sample_result({400, 880, 1390, 1900})}, 0)
                  .regressed);
  EXPECT_THAT(compare({sample_result({1000})}, {sample_result({900})}, 0).text, HasSubstr("too short"));
}

TEST(Comparison, NewErrorsAndMissingDataAreRegressions) {
  Result broken = at_rate(1000);
  broken.requests.failed = broken.intervals[0].failed = 1;
  EXPECT_TRUE(compare({at_rate(1000)}, {broken}, 0.5).regressed);
  EXPECT_TRUE(compare({at_rate(1000)}, {Result()}, 0.5).regressed);
}

TEST(Comparison, SaysWhenTheSettingsDiffer) {
  Result other = at_rate(1000);
  other.config["num_connections"] = 10.0;
  EXPECT_THAT(compare({at_rate(1000)}, {other}, {}).text, testing::Not(HasSubstr("differ")));
  other.config["num_connections"] = 20;
  EXPECT_THAT(compare({at_rate(1000)}, {other}, {}).text,
              HasSubstr("differ: num_connections was 10, now 20"));
}

TEST(Comparison, PairsTheRunsOfStudiesAndTakesNoiseFromRepeats) {
  const std::vector<Result> before{at_rate(1000, "json"), at_rate(500, "xml"), at_rate(1300, "json")};
  const Comparison comparison =
      compare(before, {at_rate(400, "xml"), at_rate(900, "json"), at_rate(1100, "json")}, 0.05);
  EXPECT_THAT(comparison.text, HasSubstr("more than 5%: request_rate at encoding=xml\n"));
  EXPECT_THROW(compare(before, {at_rate(1, "cbor")}, {}), UsageError);
}

TEST(Comparison, ARegressionDoesNotWidenItsOwnNoise) {
  const auto with_errors = [](const std::vector<std::uint64_t>& errors) {
    Result result = sample_result(std::vector<std::uint64_t>(errors.size(), 1000));
    for (std::size_t i = 0; i < errors.size(); ++i)
      result.requests.failed += result.intervals[i].failed = errors[i];
    return result;
  };
  EXPECT_THAT(compare({with_errors({1, 0, 2, 1, 1, 0, 1, 2, 1, 1})},
                      {with_errors({1, 1, 0, 1, 4000, 4000, 4000, 1, 2, 1})}, 0.05)
                  .text,
              HasSubstr("FAILED: a regression of more than 5%: error_rate\n"));
  EXPECT_TRUE(
      compare({at_rate(1000), at_rate(1010), at_rate(990)}, {at_rate(950), at_rate(700), at_rate(300)}, 0.05)
          .regressed);
}

TEST(Comparison, IsInconclusiveWhenAFigureIsPastTheLimitButWithinTheNoise) {
  const Result before = sample_result({800, 1200, 900, 1100});
  const Result after = sample_result({1100, 700, 1000, 800});
  const Comparison doubtful = compare({before}, {after}, 0.05);
  EXPECT_FALSE(doubtful.regressed);
  EXPECT_THAT(doubtful.text, testing::AllOf(ContainsRegex("INCONCLUSIVE: [^\n]*request_rate"),
                                            testing::Not(HasSubstr("PASSED"))));
  EXPECT_THAT(compare({before}, {after}, 0.2).text, HasSubstr("PASSED"));
  EXPECT_THAT(compare({at_rate(1000)}, {at_rate(940)}, 0.05).text, HasSubstr("INCONCLUSIVE"))
      << "6% with a noise of 2%";
}

TEST(Comparison, AMedianDoesNotHideOneBadRepeat) {
  const std::vector<Result> good(3, at_rate(1000));
  Result dead = at_rate(0);
  dead.requests.failed = 10;
  EXPECT_THAT(compare(good, {at_rate(1000), dead, at_rate(1000)}, 0.05).text,
              HasSubstr("FAILED: a regression of more than 5%: a run with no valid response\n"));
  EXPECT_THAT(compare(good, {at_rate(1000), at_rate(100), at_rate(1000)}, 0.05).text,
              ContainsRegex("INCONCLUSIVE: [^\n]*request_rate in one repeat"));
  Result erring = at_rate(1000);
  erring.requests.failed = 2000;
  EXPECT_TRUE(compare(good, {at_rate(1000), erring, at_rate(1000)}, 0.05).regressed);
  EXPECT_TRUE(compare({dead, good[0], good[0]}, std::vector<Result>(3, at_rate(500)), 0.05).regressed);
  EXPECT_THAT(compare(good, good, 0.05).text, HasSubstr("PASSED"));
}

TEST(Comparison, JudgesEachStep) {
  const auto with_rare_step = [](Duration latency, std::uint64_t samples) {
    Result result = stats::sample_scenario({"common"});
    result.steps.push_back({"rare", {samples}});
    result.steps[1].latency.record(latency, samples);
    return result;
  };
  EXPECT_THAT(compare({with_rare_step(20ms, 8)}, {with_rare_step(400ms, 8)}, 0.05).text,
              HasSubstr("FAILED: a regression of more than 5%: rare:mean; rare:p50\n"));
  EXPECT_THAT(compare({with_rare_step(20ms, 2)}, {with_rare_step(400ms, 2)}, 0.05).text,
              HasSubstr("INCONCLUSIVE"));
  EXPECT_THAT(compare({with_rare_step(20ms, 8)}, {stats::sample_scenario({"common"})}, 0.05).text,
              HasSubstr("INCONCLUSIVE"));
}

TEST(Comparison, JudgesSlowFailuresAndFailingTime) {
  const auto failing = [](Duration latency, double seconds) {
    Result result = at_rate(1000);
    result.failed_latency.record(latency, result.requests.failed = 200);
    result.failing_seconds = seconds;
    return result;
  };
  EXPECT_THAT(compare({failing(1ms, 0)}, {failing(1s, 0)}, 0.05).text,
              ContainsRegex("FAILED: [^\n]*all_latency.p99"));
  EXPECT_THAT(compare({failing(1ms, 0)}, {failing(1ms, 2)}, 0.05).text,
              ContainsRegex("FAILED: [^\n]*failing_time"));
  Result untimed = at_rate(1000);
  untimed.requests.failed = 200;
  EXPECT_THAT(compare({untimed}, {failing(1s, 2)}, 0.05).text, HasSubstr("PASSED"))
      << "the old result has neither figure";
}

}  // namespace
}  // namespace hello::report
