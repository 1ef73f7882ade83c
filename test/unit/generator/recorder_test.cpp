#include "engine/ledger/recorder.hpp"

#include <gmock/gmock.h>

#include "../run_shape.hpp"
#include "instants.hpp"

namespace hello::load {
namespace {

using namespace std::chrono_literals;
using Kind = stats::Interval::Phase;

RequestRecord sent_at(Duration time, int status = 200) {
  return {.due = at(time),
          .sent = at(time),
          .first_byte = status == 0 ? kNever : at(time + 1ms),
          .status = status};
}

Recorder::Explanation no_words() {
  return {};
}

/// A recorder whose window begins at 0.
struct Recording {
  explicit Recording(const RunShape& settings)
      : phases(settings.phases()), recorder(phases, settings.rate.has_value(), {}) {
    phases.start(at(-settings.warmup));
    recorder.follow_phases();
  }

  Phases phases;
  Recorder recorder;
};

TEST(Recorder, TheArithmeticOfMbps) {
  Recording run({.count = 10'000});
  for (int i = 0; i < 10'000; ++i)
    run.recorder.valid(sent_at(i * 1988us), {2000, 2000}, at((i + 1) * 1988us));
  Recorder::Recording recording = run.recorder.finish(at(20s));
  stats::Result& result = recording.result;
  close_window(result, to_seconds(*recording.last_answer - at(0s)));
  EXPECT_DOUBLE_EQ(result.seconds, 19.88);
  EXPECT_NEAR(*result.mbps(result.traffic.payload_sent), 8.05, 0.005);
  EXPECT_NEAR(*result.request_rate() * to_seconds(*result.latency.mean()), 1, 1e-9);
  EXPECT_NEAR(result.intervals.back().seconds, 0.88, 1e-9);
}

TEST(Recorder, ASampleTakesThePollsWithTheirRequests) {
  Phases phases = RunShape{.count = 10}.phases();
  Recorder recorder(phases, /*open_loop=*/false, {{.name = "poll"}});
  phases.start(at(0s));
  recorder.follow_phases();
  recorder.valid(sent_at(0ms), {.is_final = false}, at(2ms));
  EXPECT_EQ(recorder.take_sample().steps.at(0).not_yet, 1);
  EXPECT_EQ(recorder.finish(at(1s)).result.steps.at(0).not_yet, 0);
}

TEST(Recorder, KeepsEachSecondsCausesAndEachStepsLatencyOverTime) {
  const RunShape settings{.duration = 3s, .warmup = 1s};
  Phases phases(settings.phases());
  Recorder recorder(phases, false, {{"browse"}, {"pay"}});
  phases.start(at(-1s));
  recorder.follow_phases();
  const auto pay_at = [](Duration time) {
    RequestRecord request = sent_at(time);
    request.step = 1;
    return request;
  };
  recorder.valid(pay_at(-900ms), {1, 1}, at(-800ms));
  recorder.valid(sent_at(100ms), {1, 1}, at(110ms));
  recorder.failed(pay_at(1100ms), "status", no_words, at(1200ms));
  recorder.unsent(at(1s), 5, at(1500ms));
  recorder.timed_out(pay_at(500ms), 2s, no_words, at(2500ms));
  const stats::Result result = recorder.finish(at(3s)).result;
  using testing::ElementsAre, testing::Pair;
  EXPECT_THAT(result.intervals.at(1).errors, ElementsAre());
  EXPECT_THAT(result.intervals.at(2).errors, ElementsAre(Pair("status", 1), Pair("unsent", 5)));
  EXPECT_THAT(result.intervals.at(3).errors, ElementsAre(Pair("timeout", 1)));
  EXPECT_EQ(result.steps[0].timeline.slices().at(0).percentile(50), 10ms);
  EXPECT_EQ(result.steps[1].timeline.slices().at(2).percentile(50), 2s);
  for (const stats::Step& step : result.steps) EXPECT_EQ(step.timeline.count(), step.latency.count());
}

TEST(Recorder, RatesCountWhatArrivesInTheWindowAndLatencyWhatWaitsInIt) {
  Recording run({.duration = 2s, .warmup = 1500ms});
  run.recorder.valid(sent_at(-1500ms), {1, 1}, at(-1s));
  run.recorder.valid(sent_at(-1s), {1, 1}, at(500ms));
  run.recorder.valid(sent_at(500ms), {1, 1}, at(1500ms));
  run.recorder.valid(sent_at(1500ms), {1, 1}, at(2500ms));
  const stats::Result result = run.recorder.finish(at(2500ms)).result;
  EXPECT_EQ(result.requests.valid, 2U);
  EXPECT_EQ(result.traffic.valid_responses, 2U);
  EXPECT_EQ(result.latency.count(), 3U);
  EXPECT_EQ(result.latency.max(), 1500ms);
  std::vector<std::tuple<double, Kind, std::uint64_t>> intervals;
  intervals.reserve(result.intervals.size());
  for (const auto& each : result.intervals)
    intervals.emplace_back(each.start, each.phase, each.latency.totals().count);
  EXPECT_EQ(intervals, (decltype(intervals){{-1.5, Kind::kWarmup, 1},
                                            {-0.5, Kind::kWarmup, 0},
                                            {0, Kind::kMeasure, 1},
                                            {1, Kind::kMeasure, 1},
                                            {2, Kind::kDrain, 1}}));
}

TEST(Recorder, AWarmUpRequestThatFailsInTheWindowIsAFailure) {
  Recording run({.duration = 2s, .warmup = 1s});
  run.recorder.failed(sent_at(-900ms, 503), "status", no_words, at(-800ms));
  run.recorder.failed(sent_at(-800ms, 504), "status", no_words, at(200ms));
  const Recorder::Recording recording = run.recorder.finish(at(2s));
  EXPECT_EQ(recording.warmup_failures, 1U);
  EXPECT_EQ(recording.result.requests.failed, 1U);
  EXPECT_EQ(recording.result.failed_latency.max(), 1s);
}

TEST(Recorder, FailuresWithAnAnswerHaveALatencyOfTheirOwn) {
  Recording run({.duration = 10s, .rate = RateProfile::constant(1)});
  int explanations = 0;
  const auto explain = [&] { return Recorder::Explanation{"x", std::to_string(++explanations) + "\n"}; };
  run.recorder.failed(sent_at(0s, 503), "status", explain, at(1ms));
  run.recorder.failed(sent_at(0s, 503), "status", explain, at(2ms));
  run.recorder.timed_out(sent_at(1s, 0), 2s, no_words, at(2s));
  run.recorder.unsent(at(0s), 1, at(3s));
  run.recorder.unfinished({at(0s), at(3s)}, at(4s));
  const stats::Result result = run.recorder.finish(at(4s)).result;
  EXPECT_EQ(result.requests.started(), 4U);
  EXPECT_EQ(result.error_rate(), 1);
  EXPECT_EQ(result.errors.at("status").got, "1\\n");
  EXPECT_EQ(result.latency.count(), 3U);
  EXPECT_EQ(result.latency.min(), 2s);
  EXPECT_EQ(result.latency.max(), 4s);
  EXPECT_EQ(result.service_time.min(), 1s);
  EXPECT_EQ(result.failed_latency.count(), 2U);
  EXPECT_EQ(result.failed_latency.max(), 2ms);
  EXPECT_EQ(result.first_byte.count(), 5U);
}

std::vector<std::pair<Duration, Duration>> since_zero(const std::vector<Span>& spans) {
  std::vector<std::pair<Duration, Duration>> times;
  times.reserve(spans.size());
  for (const Span& span : spans) times.emplace_back(span.start - at(0s), span.end - at(0s));
  return times;
}

TEST(OutageLog, TakesThreeFailuresInARowOrOneRefusal) {
  OutageLog log;
  log.succeeded(at(0s), at(1s));
  for (const Duration began : {1s, 2s}) log.failed(at(began), at(began + 1s));
  log.succeeded(at(3s), at(4s));
  log.failed(at(3s), at(5s));  // It began no later than the last success.
  for (const Duration began : {4s, 5s, 6s}) log.failed(at(began), at(began + 1s));
  log.succeeded(at(7s), at(8s));
  log.unreachable(at(9s), at(9s));
  log.reached(at(10s));
  log.unreachable(at(11s), at(12s));
  EXPECT_THAT(since_zero(log.finish(at(13s))),
              testing::ElementsAre(std::pair(4s, 7s), std::pair(9s, 10s), std::pair(11s, 13s)));
}

TEST(OutageLog, AHangThatTimesOutEachConnectionOnceIsAnOutageButScatteredStallsAreNot) {
  for (const bool scattered : {false, true}) {
    OutageLog log;
    log.failed(at(-2s), at(-1s));
    log.succeeded(at(scattered ? 5ms : 0ms), at(10ms));
    for (const Duration began : {2ms, 4ms, 6ms}) log.failed(at(began), at(began + 30s));
    EXPECT_EQ(log.finish(at(31s)).size(), scattered ? 0U : 1U);
  }
}

TEST(OutageLog, OneFailureIsAnOutageOnlyIfItTimedOut) {
  for (const bool timed_out : {false, true}) {
    OutageLog log;
    log.failed(at(1s), at(3s), timed_out);
    log.succeeded(at(3s), at(4s));
    EXPECT_EQ(log.finish(at(5s)).size(), timed_out ? 1U : 0U);
  }
}

TEST(OutageLog, ThreadsMustAgreeWhileTheyAreAtWork) {
  stats::Stretches common{{0, 4}, {6, 7}};
  narrow(common, {{1, 2}, {3, 5}}, {0, 6.5});
  EXPECT_THAT(common, testing::ElementsAre(testing::FieldsAre(1, 2), testing::FieldsAre(3, 4),
                                           testing::FieldsAre(6.5, 7)));
}

}  // namespace
}  // namespace hello::load
