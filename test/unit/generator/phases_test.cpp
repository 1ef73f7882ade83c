#include <gmock/gmock.h>

#include "engine/pace/pacer.hpp"

// The phases and the pacer are told the time, so these tests need no clock.

#include "../run_shape.hpp"
#include "engine/pace/steady_rate.hpp"
#include "instants.hpp"

namespace hello::load {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

/// Each change of phase that is known so far.
std::vector<std::pair<Duration, Phase>> changes(const Phases& phases) {
  std::vector<std::pair<Duration, Phase>> all;
  for (TimePoint time = phases.next_change({}); time != kNever; time = phases.next_change(time))
    all.emplace_back(time - at(0s), phases.at(time));
  return all;
}

TEST(Phases, AFixedWarmUpRunsStraightIntoTheWindow) {
  Phases phases = RunShape{.duration = 10s, .warmup = 2s}.phases();
  EXPECT_EQ(phases.at(at(0s)), Phase::kConnecting);
  phases.connected();
  phases.start(at(1s));
  EXPECT_EQ(phases.at(at(0s)), Phase::kWaiting);
  EXPECT_THAT(changes(phases), ElementsAre(std::pair(1s, Phase::kWarmup), std::pair(3s, Phase::kMeasure),
                                           std::pair(13s, Phase::kDrain)));
}

TEST(Phases, ACountWaitsForTheWarmUpToSettleAndHasNoEnd) {
  Phases phases = RunShape{.count = 5, .warm_up_until_steady = true}.phases();
  phases.start(at(0s));
  EXPECT_EQ(phases.at(at(1h)), Phase::kWarmup);
  phases.end_warmup(at(4s));
  EXPECT_EQ(phases.at(at(1h)), Phase::kSettling);
  phases.open_window(at(5s));
  EXPECT_THAT(changes(phases), ElementsAre(std::pair(0s, Phase::kWarmup), std::pair(4s, Phase::kSettling),
                                           std::pair(5s, Phase::kMeasure)));
}

TEST(Phases, AnInterruptionCutsWhatIsLeftForGood) {
  for (const auto& [when, window] : {std::pair(1s, 0s), std::pair(5s, 3s), std::pair(20s, 10s)}) {
    Phases phases = RunShape{.duration = 10s, .warmup = 2s}.phases();
    phases.start(at(0s));
    phases.interrupt(at(when));
    phases.open_window(at(30s));
    EXPECT_EQ(phases.at(at(when)), Phase::kDrain);
    EXPECT_EQ(phases.window().end - phases.window().start, window);
  }
}

/// A pacer whose run starts at 0.
struct Paced {
  explicit Paced(const RunShape& run, Shard thread = {})
      : settings(run.load()), phases(run.phases()), pacer(settings, phases, numbers, thread) {
    if (settings.count && !run.rate) numbers.allow(*settings.count);
    phases.start(at(0s));
    pacer.begin(phases.at(at(0s)));
  }

  std::optional<Duration> due(Duration ready_since, Duration now) {
    const auto request = pacer.take(at(ready_since), at(now));
    return request ? std::optional(request->due - at(0s)) : std::nullopt;
  }

  LoadSettings settings;
  Phases phases;
  RequestNumbers numbers{1};
  Pacer pacer;
};

TEST(ClosedLoop, ARequestIsDueWhenItsUserWasReadyInsideTheWindow) {
  Paced run({.duration = 10s});
  EXPECT_EQ(run.due(-5s, 1s), 0s);
  EXPECT_EQ(run.due(3s, 4s), 3s);
  EXPECT_EQ(run.due(4s + 1us, 4s), 4s);
  EXPECT_EQ(run.due(9s, 12s), 9s);
  EXPECT_EQ(run.due(10s, 12s), std::nullopt);
  EXPECT_FALSE(run.pacer.finished(at(9s)));
  EXPECT_TRUE(run.pacer.finished(at(10s)));
}

TEST(ClosedLoop, NothingIsDueBeforeItHasBegun) {
  Paced run({.duration = 10s});
  EXPECT_FALSE(Pacer(run.settings, run.phases, run.numbers, {}).take(at(0s), at(1s)));
}

TEST(ClosedLoop, KeepsToTheCount) {
  Paced run({.count = 2});
  EXPECT_TRUE(run.due(0s, 0s) && run.due(0s, 0s));
  EXPECT_FALSE(run.due(0s, 0s));
  EXPECT_TRUE(run.pacer.count_reached());
}

TEST(OpenLoop, FollowsTheScheduleHoweverLateItIsAsked) {
  Paced run({.duration = 1s, .rate = RateProfile::constant(4)});
  EXPECT_EQ(run.due(0s, 0s), 0ms);
  EXPECT_EQ(run.due(0s, 249ms), std::nullopt);
  EXPECT_EQ(run.pacer.next_due(), at(250ms));
  for (const Duration due : {250ms, 500ms, 750ms}) EXPECT_EQ(run.due(5s, 5s), due);
  EXPECT_TRUE(run.pacer.finished(at(5s)));
}

TEST(OpenLoop, TheWarmUpsBacklogIsNotSentAfterIt) {
  Paced run({.count = 1, .warmup = 1s, .rate = RateProfile::constant(100)});
  EXPECT_EQ(run.due(0s, 999ms), 0s);
  EXPECT_EQ(run.due(0s, 1s), std::nullopt);
}

TEST(OpenLoop, DropsAHugeBacklogInFewStepsAndCountsItExactly) {
  for (const Arrival arrival : {Arrival::kUniform, Arrival::kPoisson}) {
    std::uint64_t dropped = 0;
    std::uint64_t steps = 0;
    double summed_age = 0;
    for (std::uint32_t thread = 0; thread < 3; ++thread) {
      Paced run(
          {.connections = 7, .count = 100'000'001, .rate = RateProfile::constant(1e8), .arrival = arrival},
          {thread, 3});
      for (; const auto backlog = run.pacer.drop(at(2s), at(2s)); ++steps) {
        dropped += backlog->count;
        summed_age += to_seconds(at(2s) - backlog->due) * static_cast<double>(backlog->count);
      }
    }
    EXPECT_EQ(dropped, 100'000'001U);
    EXPECT_LT(steps, 5000U);
    EXPECT_NEAR(summed_age / 1e8, 1.5, 0.0015);
  }
}

TEST(OpenLoop, DroppingKeepsToTheWindowAndTheStages) {
  Paced run({.duration = 3s, .rate = RateProfile(parse_stages("2s:1000000,2s:1000000"))});
  std::uint64_t dropped = 0;
  while (const auto backlog = run.pacer.drop(at(9s), at(9s))) dropped += backlog->count;
  EXPECT_EQ(dropped, 2'000'000U);
}

TEST(SteadyRate, WaitsForALevelRateAndEnoughResponses) {
  EXPECT_FALSE(is_steady({}));
  EXPECT_TRUE(is_steady({900, 1000, 1010, 990, 1000, 1005}));
  EXPECT_FALSE(is_steady({100, 200, 400, 600, 800, 1000}));
  EXPECT_FALSE(is_steady(std::vector<double>(12, 4)));
  EXPECT_TRUE(is_steady(std::vector<double>(32, 4)));
  EXPECT_FALSE(is_steady(std::vector<double>(80, 0)));
}

}  // namespace
}  // namespace hello::load
