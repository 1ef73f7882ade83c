#include "study/bottleneck.hpp"

#include <gtest/gtest.h>

#include "../judge/sample_result.hpp"
#include "study/shaped_link.hpp"

namespace hello::study {
namespace {

using namespace std::chrono_literals;

constexpr ServerRoom kOneThread{1, 2};

TEST(Bottleneck, IsWhateverIsFull) {
  stats::Result result = stats::sample_result();
  result.server = {0.3};
  EXPECT_EQ(find_bottleneck(result, kOneThread), "connections");
  result.busiest_thread = 0.9;
  EXPECT_EQ(find_bottleneck(result, kOneThread), "generator");
  result.server = {2.95};
  EXPECT_EQ(find_bottleneck(result, kOneThread), "server");
  EXPECT_EQ(find_bottleneck(result, {4, 8}), "generator");
  result.link = {1'000'000, 0.1, 0.94};
  EXPECT_EQ(find_bottleneck(result, kOneThread), "server");
  result.link->received_mbps = 0.97;
  EXPECT_EQ(find_bottleneck(result, kOneThread), "link");
  EXPECT_EQ(find_bottleneck({}, kOneThread), "");
}

TEST(Bottleneck, IsTheBusierOneWhenRequestsQueueOnASharedCore) {
  stats::Result result = stats::sample_result();
  result.server = {1.9};
  EXPECT_EQ(find_bottleneck(result, kOneThread), "connections");
  result.latency.record(1ms);
  EXPECT_EQ(find_bottleneck(result, kOneThread), "server");
}

TEST(Bottleneck, IsAnIdleServerThatMakesRequestsQueue) {
  stats::Result result = stats::sample_result();
  EXPECT_EQ(find_bottleneck(result, {}), "connections");
  result.latency.record(1ms);
  EXPECT_EQ(find_bottleneck(result, {}), "server");
  result.open_loop = true;
  EXPECT_EQ(find_bottleneck(result, {}), "rate");
}

TEST(Bottleneck, ASlowStepBesideAQuickOneIsNoQueue) {
  stats::Result result = stats::sample_result();
  result.steps = {{"slow", result.requests, result.latency}, {"quick"}};
  for (stats::Histogram* times : {&result.latency, &result.steps[1].latency}) times->record(1ms, 1000);
  EXPECT_EQ(find_bottleneck(result, {}), "connections");
}

TEST(LinkMeter, CountsOnlyTheWindow) {
  const WallTime start;
  LinkMeter meter;
  meter.add(start, 0);
  meter.add(start + 1s, 9'000'000);
  meter.add(start + 3s, 9'250'000);
  meter.add(start + 4s, 99'000'000);
  EXPECT_DOUBLE_EQ(*meter.mbps(start + 1500ms, 1), 1);
  EXPECT_FALSE(meter.mbps(start + 3s, 2));
}

}  // namespace
}  // namespace hello::study
