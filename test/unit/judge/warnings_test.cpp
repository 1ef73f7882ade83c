#include "judge/warnings.hpp"

#include <gmock/gmock.h>

#include "../findings.hpp"
#include "base/random.hpp"
#include "sample_result.hpp"

namespace hello::stats {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

bool warns(Result result, const char* code) {
  add_statistical_warnings(result);
  return has_finding(result, code);
}

TEST(Warnings, AHealthyRunKeepsOnlyTheRunnersWarnings) {
  Result result = sample_result();
  result.findings = {{"late_start", "kept"}, {"few_samples", "from before a merge"}};
  add_statistical_warnings(result);
  ASSERT_EQ(result.findings.size(), 1);
  EXPECT_EQ(result.findings[0].code, "late_start");
}

TEST(Warnings, NoticesASaturatedThreadAndStarvedConnectionsOnce) {
  Result result = sample_result();
  result.busiest_thread = 0.97;
  result.connections.never_served = 4;
  add_statistical_warnings(result);
  add_statistical_warnings(result);
  EXPECT_EQ(result.findings.size(), 2);
  EXPECT_TRUE(has_finding(result, "generator_saturated") && has_finding(result, "connections_never_served"));
}

TEST(Warnings, NoticesASlippedScheduleButNotAHiccup) {
  Result result = sample_result();
  result.send_delay.record(50us, 1000);
  result.send_delay.record(30ms, 5);
  EXPECT_FALSE(warns(result, "schedule_slipped"));
  result.requests.unsent = 1;
  EXPECT_TRUE(warns(result, "schedule_slipped"));
  result.requests.unsent = 0;
  result.send_delay.record(1s, 100);
  EXPECT_TRUE(warns(result, "schedule_slipped"));
}

TEST(Warnings, NoticesADriftingRateUnlessItIsARamp) {
  Result result = sample_result({200, 400, 600, 800, 1000, 1200});
  EXPECT_TRUE(warns(result, "rate_unsettled"));
  result.config["stages"] = "6s:1200";
  EXPECT_FALSE(warns(result, "rate_unsettled"));
}

TEST(Warnings, ConnectionsInStepAndPoissonNoiseAreSettled) {
  Result in_step = sample_result({1000, 2000, 1000});
  in_step.connections.asked = 1000;
  EXPECT_FALSE(warns(in_step, "rate_unsettled"));
  Random random(1);
  for (int run = 0; run < 200; ++run) {
    std::vector<std::uint64_t> counts(6);
    const double rate = run % 2 == 0 ? 3 : 50;
    for (double at = 0; (at += random.exponential() / rate) < 6;) ++counts[static_cast<std::size_t>(at)];
    Result result = sample_result(counts, 1us);
    result.open_loop = true;
    EXPECT_FALSE(warns(result, "rate_unsettled")) << run;
  }
}

TEST(Warnings, NamesThePercentilesThatLackSamples) {
  Result result = sample_result({99});
  add_statistical_warnings(result);
  EXPECT_EQ(result.findings.at(0).message, "too few samples (99) for p99");
  EXPECT_FALSE(warns(sample_result({100}), "few_samples")) << "p99.9 is neither shown nor asked for";
  result = sample_result({1000});
  EXPECT_FALSE(warns(result, "few_samples"));
  result.config["threshold"] = "p9999<1s";
  EXPECT_TRUE(warns(result, "few_samples"));
}

std::string warning(Result result, const char* code) {
  add_statistical_warnings(result);
  const auto found = std::ranges::find(result.findings, code, &Finding::code);
  return found == result.findings.end() ? "" : found->message;
}

TEST(Warnings, CountsTheSamplesOfTheStepThatAThresholdNames) {
  Result result = sample_scenario({"common", "rare"});
  result.steps[1].latency.clear();
  result.steps[1].latency.record(1ms, 7);
  EXPECT_EQ(warning(result, "few_samples"), "");
  result.config["threshold"] = "*:p95<1s";
  EXPECT_EQ(warning(result, "few_samples"), "too few samples (7) for rare:p95");
}

TEST(Warnings, BlamesAPausedGeneratorForASlippedSchedule) {
  Result result = sample_result();
  result.send_delay.record(1s, 100);
  EXPECT_THAT(warning(result, "schedule_slipped"), HasSubstr("the server fell behind"));
  EXPECT_EQ(warning(result, "generator_paused"), "");
  result.generator_paused = 0.5;
  EXPECT_THAT(warning(result, "generator_paused"), HasSubstr("paused for 50%"));
  for (const std::uint64_t unsent : {0, 5}) {
    result.requests.unsent = unsent;
    EXPECT_THAT(warning(result, "schedule_slipped"),
                testing::AllOf(HasSubstr("the generator was paused"), testing::Not(HasSubstr("server"))));
  }
}

TEST(Warnings, NoticesTimeSpentOpeningUnlessItWasAskedFor) {
  Result result = sample_result();
  result.connection_time = {.in_request = 20, .opening = 10};
  EXPECT_EQ(warning(result, "slow_opening"), "");
  result.connection_time = {.in_request = 6, .opening = 24};
  EXPECT_THAT(warning(result, "slow_opening"), HasSubstr("80% of their time opening;"));
  result.config["keep_alive"] = false;
  EXPECT_EQ(warning(result, "slow_opening"), "");
  result.busiest_thread = 1;
  EXPECT_THAT(warning(result, "slow_opening"), HasSubstr("the generator was short of CPU time"));
}

TEST(Warnings, NamesACloseRaceAnEarlyAnswerAndAnUnsentStep) {
  Result result = sample_scenario({"a"});
  result.close_races = 3;
  result.uploads_cut_short = 4;
  result.steps.push_back({.name = "rare"});
  EXPECT_THAT(warning(result, "close_race"), HasSubstr("with --resend"));
  EXPECT_THAT(warning(result, "uploads_cut_short"), HasSubstr("answered 4 of the requests"));
  EXPECT_EQ(warning(result, "step_never_sent"),
            "the step 'rare' was never sent: run longer, or raise the weight");
  result.config["resend"] = true;
  EXPECT_THAT(warning(result, "close_race"), HasSubstr("only if it is idempotent"));
  result.config["proxy"] = std::string("http://proxy:3128/");
  EXPECT_THAT(warning(result, "close_race"), HasSubstr("need --nokeep_alive"));
}

TEST(Warnings, SetsStarvedConnectionsOnlyAgainstServedOnes) {
  Result result = sample_result();
  result.connections.never_served = 4;
  EXPECT_EQ(warning(result, "connections_never_served"),
            "4 of 10 connections waited in vain, so all the responses came over the other 6");
  result.connections.never_served = 10;
  EXPECT_EQ(warning(result, "connections_never_served"), "");
}

}  // namespace
}  // namespace hello::stats
