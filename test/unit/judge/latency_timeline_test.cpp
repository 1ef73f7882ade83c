#include "results/latency_timeline.hpp"

#include <gmock/gmock.h>

#include "base/errors.hpp"
#include "base/random.hpp"
#include "results/result_json.hpp"
#include "sample_result.hpp"

namespace hello::stats {
namespace {

using namespace std::chrono_literals;

std::string saved(const LatencyTimeline& timeline) {
  Result result = sample_scenario({"pay"});
  result.steps[0].timeline = timeline;
  return to_json(result);
}

TEST(CoarseHistogram, IsAtMostAThirtySecondAboveTheTruth) {
  Random random(3);
  CoarseHistogram histogram;
  std::vector<Duration> values;
  for (int i = 0; i < 1000; ++i)
    histogram.record(values.emplace_back(2us + Duration(random.below(std::uint64_t{1} << (10 + i % 25)))));
  std::ranges::sort(values);
  for (int percent = 1; percent < 100; ++percent) {
    const Duration truth = values[percent * 10 - 1];
    EXPECT_GE(histogram.percentile(percent), truth);
    EXPECT_LE(histogram.percentile(percent), truth + truth / 32);
  }
  EXPECT_EQ(histogram.percentile(100), values.back());
}

TEST(LatencyTimeline, KeepsASpikeInItsPlaceThroughAWeek) {
  LatencyTimeline timeline;
  for (Duration at{}; at < 168h; at += 10s) timeline.record(at, at == 30s || at == 100h ? 900ms : 5ms);
  EXPECT_EQ(timeline.count(), 60'480);
  ASSERT_EQ(timeline.slice_seconds(), 16'384);
  ASSERT_EQ(timeline.slices().size(), 37);
  for (std::size_t i = 0; i < 37; ++i)
    EXPECT_EQ(timeline.slices()[i].percentile(100), i == 0 || i == 360'000 / 16'384 ? 900ms : 5ms) << i;
}

TEST(LatencyTimeline, OfThreadsAddsUpToThatOfOne) {
  Random random(5);
  LatencyTimeline whole;
  LatencyTimeline parts[2];
  for (Duration at{}; at < 300s; at += 700ms) {
    const Duration latency(random.below(1'000'000'000));
    whole.record(at, latency);
    // One thread ends early, so its slices are shorter.
    parts[at < 50s ? random.below(2) : 0].record(at, latency);
  }
  for (const int first : {0, 1}) {
    LatencyTimeline sum = parts[first];
    sum.add(parts[1 - first]);
    EXPECT_EQ(saved(sum), saved(whole));
  }
}

TEST(LatencyTimeline, IsSavedAndRefusedIfDamaged) {
  LatencyTimeline timeline;
  timeline.record(2s, 40ns);
  timeline.record(2s, 100ns);
  const std::string json = saved(timeline);
  EXPECT_EQ(to_json(from_json(json)), json);
  const auto expect_refusal = [&](const std::string& part, const std::string& damaged) {
    const std::string text = std::string(json).replace(json.find(part), part.size(), damaged);
    EXPECT_THAT([&] { from_json(text); }, testing::ThrowsMessage<UsageError>(testing::HasSubstr("timeline")))
        << damaged;
  };
  for (const char* buckets : {"", "1 x 1", "1 1 1", "2 0", "1 0 0 0 1", "18446744073709551615 3"})
    expect_refusal("1 0 1", buckets);
  expect_refusal("\"slice_seconds\":1", "\"slice_seconds\":3");
}

}  // namespace
}  // namespace hello::stats
