#include "report/comparison.hpp"

#include <gmock/gmock.h>

#include "../judge/sample_result.hpp"
#include "base/errors.hpp"

namespace hello::report {
namespace {

using namespace std::chrono_literals;
using stats::Result;
using stats::sample_result;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string compare(std::vector<Result> before, std::vector<Result> after, std::string_view limits = "5%") {
  return comparison_text(
      compare_saved(pair_up(std::move(before), std::move(after)),
                    limits.empty() ? stats::RegressionLimits() : stats::RegressionLimits(limits)));
}

Result at_rate(std::uint64_t rate, const char* encoding = nullptr) {
  Result result = sample_result({rate, rate, rate, rate});
  if (encoding != nullptr) result.study = stats::StudyPlace{.varied = {{"encoding", encoding}}};
  return result;
}

Result taking(Duration latency) {
  return sample_result({1000, 1000, 1000, 1000}, latency);
}

TEST(Comparison, JudgesOnlyWhenAskedAndOnlyWhatIsShown) {
  EXPECT_THAT(compare({at_rate(1000)}, {at_rate(900)}),
              HasSubstr("FAILED: request_rate is 10.0% worse (limit 5.0%)"));
  EXPECT_THAT(compare({at_rate(1000)}, {at_rate(900)}, "15%"),
              HasSubstr("PASSED: request_rate within 15.0%"));
  EXPECT_THAT(compare({at_rate(1000)}, {at_rate(900)}, ""),
              AllOf(HasSubstr("worse"), Not(HasSubstr("FAILED"))));
  EXPECT_THAT(compare({at_rate(1000)}, {at_rate(960)}),
              HasSubstr("INCONCLUSIVE: request_rate is 1.3% to 5.9% worse"));
  EXPECT_THAT(compare({at_rate(900)}, {at_rate(1000)}),
              AllOf(HasSubstr("PASSED"), HasSubstr("p99 could be")));
}

TEST(Comparison, NoiseIsNoPassButARampIsNoNoise) {
  const Result noisy = sample_result({800, 1200, 900, 1100});
  EXPECT_THAT(compare({noisy}, {noisy}), AllOf(HasSubstr("INCONCLUSIVE"), HasSubstr("OLD_URL NEW_URL")));
  EXPECT_THAT(compare({sample_result({1000})}, {sample_result({1000})}), HasSubstr("INCONCLUSIVE"));
  EXPECT_THAT(compare({sample_result({500, 1000, 1500, 2000})}, {sample_result({400, 800, 1200, 1600})}),
              HasSubstr("FAILED"));
}

TEST(Comparison, ANewRunThatFailedFailsAndAnOldOneSaysNothing) {
  Result broken = at_rate(1000);
  broken.requests.failed = broken.intervals[0].failed = 1;
  EXPECT_THAT(compare({at_rate(1000)}, {broken}, "50%"), HasSubstr("FAILED: the new run itself failed"));
  Result dead = at_rate(0);
  dead.requests.failed = 10;
  EXPECT_THAT(compare({dead}, {dead}), HasSubstr("FAILED"));
  EXPECT_THAT(compare({dead}, {at_rate(1000)}),
              HasSubstr("INCONCLUSIVE: the run got no valid response from the old"));
  EXPECT_THAT(compare({at_rate(1000)}, {Result()}), HasSubstr("FAILED"));
}

TEST(Comparison, TheErrorRatesLimitIsAbsolute) {
  const auto with_errors = [](std::uint64_t errors) {
    Result result = at_rate(100'000);
    result.requests.failed = errors;
    result.config["threshold"] = std::string("error_rate<5%");
    return result;
  };
  EXPECT_THAT(compare({with_errors(10)}, {with_errors(100)}), HasSubstr("PASSED"));
  EXPECT_THAT(compare({with_errors(10)}, {with_errors(1000)}),
              HasSubstr("FAILED: error_rate is 0.25 points worse"));
  EXPECT_THAT(compare({with_errors(10)}, {with_errors(1000)}, "5%,error_rate:0.5%"), HasSubstr("PASSED"));
}

TEST(Comparison, FailuresThatHaveBecomeSlowCount) {
  const auto failing = [](Duration latency) {
    Result result = at_rate(1000);
    result.failed_latency.record(latency, result.requests.failed = 200);
    result.config["threshold"] = std::string("error_rate<10%");
    return result;
  };
  EXPECT_THAT(compare({failing(1ms)}, {failing(1s)}), HasSubstr("FAILED: all_latency.mean"));
}

TEST(Comparison, SaysWhenTheSettingsDifferOrTheGeneratorWasTheLimit) {
  Result other = at_rate(1000);
  other.config["num_connections"] = 10.0;
  EXPECT_THAT(compare({at_rate(1000)}, {other}), Not(HasSubstr("differ:")));
  other.config["num_connections"] = 20;
  EXPECT_THAT(compare({at_rate(1000)}, {other}), HasSubstr("differ: num_connections was 10, now 20"));
  other.busiest_thread = 0.99;
  EXPECT_THAT(compare({other}, {other}), HasSubstr("INCONCLUSIVE: the generator was the limit"));
}

TEST(Comparison, PairsTheRunsOfStudies) {
  const std::vector<Result> before{at_rate(1000, "json"), at_rate(500, "xml"), at_rate(1300, "json")};
  EXPECT_THAT(compare(before, {at_rate(400, "xml"), at_rate(900, "json"), at_rate(1100, "json")}),
              HasSubstr("FAILED: request_rate at encoding=xml is 20.0% worse (limit 5.0%)\n"));
  EXPECT_THAT(compare(before, {at_rate(1300, "json")}),
              HasSubstr("FAILED: there is no new result at encoding=xml"));
  EXPECT_THROW(compare(before, {at_rate(1, "cbor")}), UsageError);
}

TEST(Comparison, OneBadRepeatNeitherHidesARegressionNorPasses) {
  EXPECT_THAT(
      compare({taking(425ms), taking(11ms), taking(10ms)}, {taking(104ms), taking(100ms), taking(108ms)}),
      HasSubstr("FAILED"));
  EXPECT_THAT(compare({taking(425ms), taking(11ms), taking(7500us)}, {taking(104ms)}),
              Not(HasSubstr("PASSED")));
  const std::vector<Result> good(3, at_rate(1000));
  EXPECT_THAT(compare(good, {at_rate(1000), at_rate(100), at_rate(1000)}), HasSubstr("INCONCLUSIVE"));
  EXPECT_THAT(compare({at_rate(100), good[0], good[0]}, good), HasSubstr("PASSED"));
}

Result with_login(std::initializer_list<Duration> times) {
  Result result = at_rate(1000);
  result.steps = {{"common", result.requests, result.latency}};
  if (times.size() > 0) result.steps.push_back({"login", {times.size()}});
  for (const Duration time : times) result.steps[1].latency.record(time);
  return result;
}

TEST(Comparison, JudgesEachStepAndTheRounds) {
  const Result usual = with_login({12ms, 13ms, 13ms, 15ms});
  EXPECT_THAT(compare({usual}, {with_login({95ms, 100ms, 100ms, 110ms})}),
              ContainsRegex("FAILED: [^\n]*login:p50 is"));
  EXPECT_THAT(compare({with_login({13ms})}, {with_login({100ms})}), HasSubstr("INCONCLUSIVE: login:p50"));
  EXPECT_THAT(compare({usual}, {with_login({})}), HasSubstr("INCONCLUSIVE: the step 'login' is gone"));
  EXPECT_THAT(compare({usual}, {with_login({15ms, 16ms, 16ms, 18ms})}), HasSubstr("PASSED"));
  EXPECT_THAT(compare({usual}, {with_login({15ms, 16ms, 16ms, 18ms})}, "5%,login:p50:5%"),
              Not(HasSubstr("PASSED")));
  EXPECT_THAT(compare({usual}, {usual}, "5%,logn:p50:5%"),
              HasSubstr("INCONCLUSIVE: the limit logn:p50:5% is for no figure"));

  const auto with_rounds = [](Duration time) {
    Result result = at_rate(1000);
    result.figures.push_back({"round", "Round"});
    result.figures.back().times.record(time, 100);
    return result;
  };
  EXPECT_THAT(compare({with_rounds(83ms)}, {with_rounds(1484ms)}), HasSubstr("FAILED: round.p50"));
}

TEST(Comparison, AWiderLimitNeverLoosensANarrowerOne) {
  const auto limit_of = [](std::string_view limits, const char* step) {
    return stats::RegressionLimits(limits).of({"shop", step, stats::parse_metric("p50")});
  };
  EXPECT_EQ(limit_of("buy:p50:5%,*:p50:60%", "buy"), 0.05);
  EXPECT_EQ(limit_of("buy:p50:5%,*:p50:60%", "look"), 0.6);
  EXPECT_EQ(limit_of("buy:p50:60%,*:p50:5%", "buy"), 0.05);
  EXPECT_EQ(limit_of("*:p50:5%,buy:p50:60%", "buy"), 0.6);
  EXPECT_EQ(limit_of("shop/buy:p50:5%,buy:p50:60%", "buy"), 0.05);
  EXPECT_EQ(limit_of("shop/*:p50:5%,*:p50:60%,other/*:p50:1%", "buy"), 0.05);
  EXPECT_EQ(limit_of("shop/p50:5%,p50:60%", ""), 0.05);
  EXPECT_EQ(limit_of("p50:5%,p50:60%", ""), 0.6);
}

TEST(Comparison, ALimitOnEveryStepDoesNotPassThoseThatHaveOnlyATally) {
  Result result = with_login({});
  EXPECT_THAT(compare({result}, {result}, "*:mean:10%"), HasSubstr("PASSED"));
  result.tallied_steps = {.count = 250};
  EXPECT_THAT(compare({result}, {result}, "*:mean:10%"),
              HasSubstr("INCONCLUSIVE: the limit *:mean:10% is not measured for so many steps"));
}

TEST(Comparison, TextFromAResultStaysTextInMarkdownAndOnThePage) {
  Result result = with_login({13ms});
  result.steps[1].name = "<b>|@team [x](y)";
  const stats::Comparison comparison =
      compare_saved(pair_up({result}, {result}), stats::RegressionLimits("5%"));
  EXPECT_THAT(comparison_markdown(comparison), HasSubstr(R"(\<b\>\|@&#8203;team \[x\](y))"));
  EXPECT_THAT(comparison_page(comparison), Not(HasSubstr("<b>")));
}

}  // namespace
}  // namespace hello::report
