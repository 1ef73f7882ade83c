#include "results/merge.hpp"

#include <gmock/gmock.h>

#include "../findings.hpp"
#include "base/errors.hpp"
#include "judge/verdict.hpp"
#include "results/result_json.hpp"
#include "sample_result.hpp"

namespace hello::stats {
namespace {

using namespace std::chrono_literals;

Result shard(std::uint32_t rank, std::uint32_t count, Result result = sample_result()) {
  result.shard = {rank, count};
  return result;
}

Result merged(const std::vector<Result>& shards) {
  ShardMerger merger({"ca_cert"});
  for (const Result& each : shards) merger.add(from_json(to_json(each)), "file");
  return merger.merged();
}

void expect_refusal(const std::vector<Result>& shards, const char* words) {
  EXPECT_THAT([&] { merged(shards); }, testing::ThrowsMessage<UsageError>(testing::HasSubstr(words)));
}

TEST(Merge, AddsSamplesInsteadOfAveragingPercentiles) {
  const Result total =
      merged({shard(1, 2, sample_result({10, 10}, 1s)), shard(0, 2, sample_result({990, 990}, 1ms))});
  EXPECT_NEAR(to_seconds(*total.latency.percentile(99)), 0.001, 1e-6);
  EXPECT_EQ(total.latency.percentile(99.1), 1s);
  EXPECT_EQ(total.latency.mean(), 10990us);
  EXPECT_EQ(total.request_rate(), 1000);
  EXPECT_EQ(total.intervals.size(), 2);
  EXPECT_EQ(total.connections.asked, 20);
  EXPECT_FALSE(total.shard);
  EXPECT_TRUE(total.findings.empty());
}

TEST(Merge, ShardsThatRanOneAfterTheOtherDoNotDoubleTheRate) {
  Result late = shard(1, 2);
  late.started_at += 3s;
  const Result total = merged({shard(0, 2), late});
  EXPECT_EQ(total.request_rate(), 1000);
  EXPECT_EQ(total.intervals.back().start, 5);
  ASSERT_TRUE(has_finding(total, "shards_not_overlapping"));
  EXPECT_THAT(judge(total, {}).summary(), testing::ContainsRegex("did not overlap.*3.00 s apart.*clocks"));
}

TEST(Merge, DoesNotBlameTheClocksForAShardThatEndedEarly) {
  Result quick = shard(0, 2, sample_result({1000, 1000}));
  Result slow = shard(1, 2, sample_result({500, 500, 500, 500}));
  slow.started_at += 2ms;
  quick.config["number_of_requests"] = slow.config["number_of_requests"] = 4000;
  const auto warning = [&] { return merged({quick, slow}).findings.at(0).message; };
  EXPECT_THAT(warning(), testing::ContainsRegex("one ended 2.00 s before another; use --duration"));
  quick.complete = false;
  EXPECT_THAT(warning(), testing::EndsWith("before another, and at least one was cut short"));
}

TEST(Merge, KeepsWhatAnyShardFound) {
  Result troubled = shard(1, 2);
  troubled.complete = false;
  troubled.started_at += 5ms;
  troubled.findings = {{"late_start", "5 ms late"}};
  troubled.config["ca_cert"] = "/elsewhere/ca.pem";
  const Result total = merged({shard(0, 2), troubled});
  EXPECT_FALSE(total.complete);
  ASSERT_EQ(total.findings.size(), 1);
  EXPECT_EQ(total.findings[0].message, "shard 1: 5 ms late");
}

TEST(Merge, TheJobWasFailingOnlyWhileEveryShardWas) {
  Result first = shard(0, 2);
  Result second = shard(1, 2);
  first.outages = second.outages = Stretches();
  first.failing = {{{0, 2.25}}};
  second.failing = {{{2, 3}}};
  first.failing_seconds = 2.25;
  second.failing_seconds = 1;
  EXPECT_EQ(merged({first, second}).failing_seconds, 0.25);
}

TEST(Merge, TakesTheLongestOutageOfShardsThatGiveNoTimesInAnyOrder) {
  Result early = shard(0, 2);
  early.outage_seconds = early.failing_seconds = 1;
  early.generator_paused = 0.5;
  early.errors["status"] = {1, 2.5, "200", "later"};
  Result late = shard(1, 2);
  late.started_at += 1250ms;
  late.outage_seconds = 0.5;
  late.failing_seconds = 2;
  late.errors["status"] = {1, 0.5, "200", "sooner"};
  const Result total = merged({late, early});
  EXPECT_EQ(to_json(total), to_json(merged({early, late})));
  EXPECT_EQ(total.seconds, 4.25);
  EXPECT_EQ(total.errors.at("status").first_at, 1.75);
  EXPECT_EQ(total.outage_seconds, 1);
  EXPECT_EQ(total.failing_seconds, 2);
  EXPECT_EQ(total.generator_paused, 0.5);
}

TEST(Merge, LinesUpFailuresAndStepsOverTime) {
  Result early = shard(0, 2, sample_scenario({"same", "same"}));
  Result late = shard(1, 2, early);
  late.started_at += 2s;
  for (Result* each : {&early, &late}) {
    for (int i = 0; i < 1500; ++i) each->steps[1].timeline.record(i * 2ms, each == &early ? 10ms : 70ms);
  }
  early.intervals[2].errors = {{"status", 1}};
  late.intervals[0].errors = {{"status", 2}, {"reset", 4}};
  const Result total = merged({late, early});
  EXPECT_EQ(to_json(total), to_json(merged({early, late})));
  EXPECT_THAT(total.intervals[2].errors,
              testing::ElementsAre(testing::Pair("reset", 4), testing::Pair("status", 3)));
  EXPECT_EQ(total.steps[0].timeline.count(), 0);
  const std::vector<CoarseHistogram>& slices = total.steps[1].timeline.slices();
  ASSERT_EQ(slices.size(), 5);
  EXPECT_EQ(slices[1].percentile(99), 10ms);
  EXPECT_EQ(slices[2].count(), 1000);
  EXPECT_EQ(slices[3].percentile(1), 70ms);

  late.steps[1].timeline = {};
  EXPECT_EQ(merged({early, late}).steps[1].timeline.count(), 0) << "a timeline of only some shards";
}

TEST(Merge, RefusesWhatIsNotOneWholeJob) {
  expect_refusal({shard(0, 4), shard(2, 4)}, "missing shards 1, 3 of 4");
  expect_refusal({shard(0, 2), shard(0, 2), shard(1, 2)}, "shard 0 is repeated");
  expect_refusal({shard(0, 2), shard(1, 3)}, "2 and 3 shards");
  expect_refusal({sample_result()}, "not a shard");
  Result other = shard(1, 2);
  other.config["rate"] = 5.0;
  expect_refusal({shard(0, 2), other}, "--rate is not set and 5");
  other = shard(1, 2);
  other.started_at += 24h * 1000;
  expect_refusal({shard(0, 2), other}, "a year apart");
}

}  // namespace
}  // namespace hello::stats
