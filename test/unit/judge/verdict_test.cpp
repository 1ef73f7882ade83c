#include <gmock/gmock.h>

#include "base/errors.hpp"
#include "judge/verdict.hpp"
#include "sample_result.hpp"

namespace hello::stats {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

std::string outcome(const Result& result, const char* thresholds) {
  const Verdict verdict = judge(result, parse_thresholds(thresholds));
  return verdict.passed ? "passed" : verdict.summary();
}

TEST(Verdict, SlowFailuresCountAgainstALatencyLimit) {
  Result result = sample_result({960}, 8ms);
  result.requests.failed = 40;
  result.failed_latency.record(1s, 40);
  EXPECT_EQ(outcome(result, "p99<100ms,error_rate<5%"),
            "missed p99<100ms: was 1.00 s with the failed requests, 8.00 ms without");
  EXPECT_EQ(judge(result, parse_thresholds("max<100ms")).checks.at(0).value, 1000);
  EXPECT_EQ(outcome(result, "p95<100ms,error_rate<5%"), "passed");
}

TEST(Verdict, QuickFailuresDoNotHideSlowAnswers) {
  Result result = sample_result({400}, 1s);
  result.requests.failed = 600;
  result.failed_latency.record(1ms, 600);
  EXPECT_EQ(outcome(result, "p50<100ms,error_rate<70%"), "missed p50<100ms: was 1.00 s");
}

TEST(Verdict, AClosedLoopsErrorLimitAlsoBoundsTheFailingTime) {
  Result result = sample_scenario({"a", "b"});
  result.requests.failed = result.steps[0].requests.failed = 1;
  result.failing_seconds = 1.5;
  EXPECT_EQ(
      outcome(result, "error_rate<0.1%"),
      "missed error_rate<0.1%: was 0.0333% of the requests, but every request failed for 50% of the time "
      "(1.50 s of 3.00 s)");
  EXPECT_THAT(outcome(result, "a:error_rate<1%"), HasSubstr("for 50% of the time"));
  EXPECT_EQ(outcome(result, "error_rate<=50%"), "passed");
  result.open_loop = true;
  EXPECT_EQ(outcome(result, "error_rate<0.1%"), "passed");
}

TEST(Verdict, LimitsAddUpAndALaterOneReplacesItsLike) {
  const Result result = sample_result();
  EXPECT_NE(outcome(result, "p99<1ns,error_rate<1%"), "passed");
  EXPECT_EQ(outcome(result, "p99<1ns,p99<=1s"), "passed");
  EXPECT_EQ(outcome(result, "p999<1ns,P99.9<1s"), "passed");
  EXPECT_NE(outcome(result, "p99<1s,p99<1ns"), "passed");
  EXPECT_NE(outcome(result, "p99<1ns,p99>1ns"), "passed");
  EXPECT_EQ(parse_thresholds("p99<1s,first_byte.p99<1s,a:p99<1s,b:p99<1s,*:p99<1s,a:p99<2s").size(), 5);
}

TEST(Verdict, JudgesOneStepOrEach) {
  Result result = sample_scenario({"list", "pay"});
  result.steps[1].latency.record(400ms, 100);
  EXPECT_EQ(outcome(result, "list:p95<300ms,list:request_rate>=500"), "passed");
  EXPECT_EQ(outcome(result, "*:p95<300ms"), "missed pay:p95<300ms: was 400 ms");
  EXPECT_EQ(outcome(result, "*:p95<300ms,pay:p95<1s"), "passed");
  EXPECT_NE(outcome(result, "pay:p95<300ms,*:p95<1s"), "passed");
  result.steps[0].failed_latency.record(1s);
  EXPECT_THAT(outcome(result, "list:max<300ms"), HasSubstr("with the failed requests"));
  EXPECT_THAT(outcome(result, "other:p95<1s"), HasSubstr("no such step"));
  EXPECT_THAT(outcome(sample_result(), "*:p95<1s"), HasSubstr("no such step"));
}

TEST(Verdict, StepNamesMayHoldPunctuation) {
  for (const std::string name : {"log in", "GET /v1/a:b?c=1,2", "one, two", "cart -> pay", "*x"}) {
    const auto thresholds = parse_thresholds("p50<1s, " + name + ": p99 < 5ms,max<1s");
    ASSERT_EQ(thresholds.size(), 3) << name;
    EXPECT_EQ(thresholds[1].step, name);
    EXPECT_NO_THROW(check_threshold_steps(thresholds, {"first", name}));
    EXPECT_THAT(judge(sample_scenario({name}), thresholds).summary(), HasSubstr("was 10.0 ms"));
  }
}

TEST(Verdict, RefusesStepsThatDoNotExist) {
  EXPECT_THAT([] { check_threshold_steps(parse_thresholds("pya:p99<1s"), {"list", "pay"}); },
              testing::ThrowsMessage<UsageError>(HasSubstr("no step 'pya'; its steps are 'list', 'pay'")));
  EXPECT_THROW(check_threshold_steps(parse_thresholds("*:p99<1s"), {}), UsageError);
  EXPECT_THROW(check_threshold_figures(parse_thresholds("last_byte.p99<1s"), {}), UsageError);
  for (const char* wrong : {":p99<1s", "a:", "a:p99", "a:mbps_sent>1", "p99,max<1s", "a:p99,max<1s",
                            "first_byte<1s", "first_byte.error_rate<1%"}) {
    EXPECT_THROW(parse_thresholds(wrong), UsageError) << wrong;
  }
}

TEST(Verdict, AStepsErrorLimitExcusesOnlyThatStep) {
  Result result = sample_scenario({"list", "pay"});
  result.steps[0].requests.failed = result.steps[1].requests.failed = 1;
  result.requests.failed = 2;
  EXPECT_THAT(outcome(result, "pay:error_rate<1%"), HasSubstr("1 of 3,002 requests"));
  EXPECT_THAT(judge(result, parse_thresholds("pay:error_rate<1%")).step_problems,
              testing::ElementsAre(HasSubstr("1 of 1,501 requests"), ""));
  EXPECT_EQ(outcome(result, "*:error_rate<1%"), "passed");
  result.requests.unsent = 1;
  EXPECT_THAT(outcome(result, "*:error_rate<1%"), HasSubstr("no limit covers them"));
}

TEST(Verdict, AnErrorThatTwoLimitsAllowExcusesNoOther) {
  Result result = sample_scenario({"log in", "pay"});
  result.steps[0].in_setup = true;
  result.steps[0].requests.failed = result.steps[1].requests.failed = 5;
  result.requests.failed = 10;
  result.rounds = {.completed = 1500, .failed = 5, .errors = 5};
  EXPECT_THAT(outcome(result, "pay:error_rate<5%,pay:error_rate<10%"), HasSubstr("5 of 3,010 requests"));
  EXPECT_THAT(outcome(result, "failed_rounds<5%,pay:error_rate<5%"), HasSubstr("5 of 3,010 requests"));
  EXPECT_EQ(outcome(result, "failed_rounds<5%,log in:error_rate<5%"), "passed");
}

TEST(Verdict, JudgesTheTimeToTheFirstByte) {
  Result result = sample_scenario({"a"});
  EXPECT_THAT(outcome(result, "first_byte.p99<1s"), HasSubstr("no data"));
  result.first_byte.record(2ms);
  result.steps[0].first_byte.record(4ms);
  EXPECT_EQ(outcome(result, "first_byte.p99.9<3ms,first-byte.max<3ms"), "passed");
  EXPECT_EQ(outcome(result, "a:first_byte.mean<3ms"), "missed a:first_byte.mean<3ms: was 4.00 ms");
}

TEST(Verdict, AStepThatWasNeverSentFailsAnOrderedScenario) {
  Result result = sample_scenario({"a", "b"});
  result.steps.push_back({.name = "c"});
  EXPECT_EQ(outcome(result, ""), "passed");
  result.steps[2].in_every_round = true;
  EXPECT_THAT(outcome(result, ""), HasSubstr("the step 'c' was never sent: run longer"));
  result.steps[1].requests = {.failed = 5};
  EXPECT_THAT(outcome(result, ""), HasSubstr("mend the step 'b'"));
}

TEST(Verdict, WhatWasCutOffCanBreakALimitButNeverHelpsToMeetOne) {
  Result result = sample_result();
  Figure& round = result.figures.emplace_back(Figure{"round", "Round"});
  round.cut_off.record(1ms, 1000);
  EXPECT_THAT(outcome(result, "round.p50<1s"), HasSubstr("no data"));
  round.times.record(30ms, 10);
  EXPECT_EQ(outcome(result, "round.p50<20ms"), "missed round.p50<20ms: was 30.0 ms");
  EXPECT_EQ(outcome(result, "round.max<1s"), "passed");
  round.cut_off.record(9s);
  EXPECT_THAT(outcome(result, "round.max<1s"), HasSubstr("was at least 9.00 s"));
  EXPECT_NE(outcome(result, "round.max>1s"), "passed");
}

TEST(Verdict, StarvedConnectionsCountAsErrorsExceptOnAFullLink) {
  Result result = sample_result();
  result.requests.failed = result.connections.starved = 9;
  EXPECT_THAT(outcome(result, "error_rate<1%"), HasSubstr("9 of 10 connections waited in vain"));
  EXPECT_EQ(outcome(result, "error_rate<=90%"), "passed");
  result.link = {.bits_per_second = 1'000'000, .sent_mbps = 0.98};
  EXPECT_EQ(outcome(result, "error_rate<1%"), "passed");
}

TEST(Verdict, UsersThatNeverGotInCountAgainstTheRun) {
  Result result = sample_result();
  result.users = {.started = 10, .stuck_in_setup = 5};
  result.rounds = {.completed = 100};
  EXPECT_EQ(outcome(result, ""), "5 of 10 users never got through setup");
  EXPECT_THAT(outcome(result, "failed_rounds<10%"), HasSubstr("5 of 10 users"));
  EXPECT_EQ(outcome(result, "failed_rounds<=50%"), "passed");
}

TEST(Verdict, FailedRoundsBoundsTheRoundsAndAllowsTheirErrors) {
  Result result = sample_result();
  result.requests.failed = 2;
  result.rounds = {.completed = 98, .failed = 2, .errors = 2};
  EXPECT_EQ(outcome(result, "failed_rounds<3%"), "passed");
  EXPECT_EQ(outcome(result, "failed_rounds<1%"), "missed failed_rounds<1%: was 2%");
  ++result.requests.failed;  // Outside any round, as in setup.
  EXPECT_THAT(outcome(result, "failed_rounds<3%"), HasSubstr("1 of 3,003 requests"));
}

TEST(Verdict, AFindingActsByItsEffectAndNotByItsWords) {
  Result result = sample_result();
  result.findings = {{"out_of_data", "failed"}};
  EXPECT_EQ(outcome(result, ""), "passed");
  result.findings = {{"late_start", "all is well", Finding::Effect::kFails}};
  EXPECT_EQ(outcome(result, ""), "all is well");
}

TEST(Verdict, ALimitOnTimeIsNotMetByAServerThatWasMostlyUnobserved) {
  Result result = sample_result();
  result.unobserved = 0.4;
  EXPECT_TRUE(judge(result, parse_thresholds("p99<1m")).passed);
  result.unobserved = 0.95;
  EXPECT_THAT(judge(result, parse_thresholds("p99<1m")).reasons,
              testing::ElementsAre(HasSubstr("paused for 95% of the time, so it saw too little")));
  EXPECT_TRUE(judge(result, parse_thresholds("error_rate<1%")).passed);
}

TEST(Verdict, NamesTheGeneratorWhenItIsAtFault) {
  Result result = sample_result();
  result.generator_paused = 0.09;
  EXPECT_THAT(outcome(result, "p99<1ms"), Not(HasSubstr("generator")));
  result.generator_paused = 0.5;
  EXPECT_THAT(outcome(result, "p99<1ms"), HasSubstr("the generator was paused for 50% of the time"));
  EXPECT_EQ(outcome(result, "p99<1s"), "passed");
  result.latency.record(1h);
  EXPECT_THAT(outcome(result, "max<1s"), Not(HasSubstr("generator"))) << "no pause was that long";

  result = Result{.seconds = 2, .connection_time = ConnectionTime{.in_request = 1, .opening = 9}};
  EXPECT_EQ(outcome(result, ""), "no response was valid; the connections spent 90% of their time opening");
  result.busiest_thread = 1;
  EXPECT_THAT(outcome(result, ""), HasSubstr("opening, while the generator was short of CPU time"));

  result.complete = false;
  result.internal_error = "out of memory";
  EXPECT_THAT(outcome(result, ""), testing::StartsWith("the generator failed: out of memory;"));
}

}  // namespace
}  // namespace hello::stats
