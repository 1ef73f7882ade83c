#include "load/recorder.hpp"

#include <gtest/gtest.h>

namespace hello::load {
namespace {

using namespace std::chrono_literals;
using Phase = stats::Interval::Phase;

TimePoint at(Duration time) {
  return TimePoint(1h + time);
}

Recorder::Request sent_at(Duration time) {
  return {at(time), at(time)};
}

TEST(Recorder, TheArithmeticOfMbps) {
  Recorder recorder(false, {});
  recorder.set_window(at(0s), kNever);
  for (int i = 0; i < 10'000; ++i) recorder.valid(sent_at(i * 1988us), 200, 2000, 2000, at((i + 1) * 1988us));
  stats::Result result = recorder.finish(at(20s));
  close_window(result, to_seconds(*recorder.last_answer() - at(0s)));
  EXPECT_DOUBLE_EQ(result.seconds, 19.88);
  EXPECT_NEAR(*result.mbps(result.traffic.payload_sent), 8.05, 0.005);
  EXPECT_NEAR(*result.request_rate() * to_seconds(*result.latency.mean()), 1, 1e-9);
  EXPECT_NEAR(result.intervals.back().seconds, 0.88, 1e-9);
}

TEST(Recorder, RatesCountWhatArrivesInTheWindow) {
  Recorder recorder(false, {});
  recorder.begin_warmup(at(-1500ms));
  recorder.valid(sent_at(-1500ms), 200, 1, 1, at(-1s));
  recorder.set_window(at(0s), at(2s));
  recorder.valid(sent_at(-1s), 200, 1, 1, at(500ms));
  recorder.valid(sent_at(500ms), 200, 1, 1, at(1500ms));
  recorder.valid(sent_at(1500ms), 200, 1, 1, at(2500ms));
  const stats::Result result = recorder.finish(at(2500ms));
  EXPECT_EQ(result.requests.valid, 2U);
  EXPECT_EQ(result.traffic.valid_responses, 2U);
  EXPECT_EQ(result.latency.max(), 1s);
  EXPECT_EQ(result.intervals[2].latency.totals().count, 0U) << "the log must add up to the latency";
  std::vector<std::pair<double, Phase>> intervals;
  intervals.reserve(result.intervals.size());
  for (const auto& interval : result.intervals) intervals.emplace_back(interval.start, interval.phase);
  EXPECT_EQ(intervals, (decltype(intervals){{-1.5, Phase::kWarmup},
                                            {-0.5, Phase::kWarmup},
                                            {0, Phase::kMeasure},
                                            {1, Phase::kMeasure},
                                            {2, Phase::kDrain}}));
}

TEST(Recorder, SlowFailuresCountInLatencyAndQuickOnesDoNot) {
  Recorder recorder(true, {});
  recorder.set_window(at(0s), at(10s));
  int explanations = 0;
  const auto explain = [&] { return Mismatch{"x", std::to_string(++explanations) + "\n"}; };
  recorder.failed(sent_at(0s), 503, "status", explain, at(1ms));
  recorder.failed(sent_at(0s), 503, "status", explain, at(2ms));
  recorder.timed_out(sent_at(1s), 2s, "nothing", at(2s));
  recorder.unsent(at(0s), at(3s));
  recorder.unfinished({at(0s), at(3s)}, at(4s));
  const stats::Result result = recorder.finish(at(4s));
  EXPECT_EQ(result.requests.started(), 4U);
  EXPECT_EQ(result.error_rate(), 1);
  EXPECT_EQ(result.errors.at("status").got, "1\\n");
  EXPECT_EQ(result.latency.count(), 3U);
  EXPECT_EQ(result.latency.min(), 2s);
  EXPECT_EQ(result.latency.max(), 4s);
  EXPECT_EQ(result.service_time.min(), 1s);
}

}  // namespace
}  // namespace hello::load
