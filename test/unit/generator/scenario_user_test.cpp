#include "scenario_support.hpp"

namespace hello::load::scenario {
namespace {

using namespace std::chrono_literals;

Duration pause_of(Player& user) {
  return std::get<Wait>(user.next()).time;
}

const std::string kJourney = R"("variables": {"me": {"counter": 10, "per": "user"}},
    "setup": [{"path": "/form"}, {"path": "/in/${me}", "capture": {"t": {"json": ""}}}],
    "steps": [{"path": "/a/${t}"}, {"path": "/b/${me}"}])";

TEST(ScenarioUser, RunsSetupOnceAndKeepsItsCaptures) {
  const auto workload = workload_of(kJourney);
  EXPECT_EQ(workload->shared.scenario.steps.at(1).name, "setup 2");
  EXPECT_EQ(workload->shared.scenario.steps.at(3).name, "step 2");
  const auto user = workload->make_user(2);
  const std::pair<Ended, const char*> script[] = {{Ended::kNothing, "/form"},
                                                  {Ended::kNothing, "/in/12"},
                                                  {Ended::kSetup, "/a/5"},
                                                  {Ended::kNothing, "/b/12"},
                                                  {Ended::kRound, "/a/5"}};
  for (const auto& [ended_before, target] : script) {
    EXPECT_EQ(user->ended(), ended_before) << target;
    const PreparedRequest prepared = next_request(*user);
    EXPECT_EQ(prepared.request->target, target);
    answer(*user, prepared, "5");
  }
  next_request(*user);  // Not answered, so it fails.
  EXPECT_EQ(user->ended(), Ended::kRound);
  EXPECT_EQ(visit(*user), "/a/5");
}

TEST(ScenarioUser, AFailedSetupStartsAgainAfterAGrowingRandomPause) {
  const auto workload = workload_of(kJourney);
  const auto user = workload->make_user(0);
  std::set<Duration> pauses;
  for (const Duration longest : {500ms, 1000ms, 2000ms, 4000ms, 8000ms, 8000ms, 8000ms}) {
    EXPECT_EQ(visit(*user), "/form");
    EXPECT_EQ(next_request(*user).request->target, "/in/10");
    const Duration pause = pause_of(*user);
    EXPECT_EQ(user->ended(), Ended::kFailedSetup);
    EXPECT_TRUE(pause >= longest / 2 && pause <= longest) << pause.count();
    EXPECT_TRUE(pauses.insert(pause).second);
  }
}

TEST(ScenarioUser, AMixMayUseWhatSetupCaptured) {
  const auto workload =
      workload_of(R"("order": "mix", "setup": [{"path": "/in", "capture": {"t": {"json": ""}}}],
      "steps": [{"path": "/a${t}"}, {"path": "/b${t}"}])");
  const auto user = workload->make_user(0);
  EXPECT_EQ(visit(*user, "1"), "/in");
  std::set<std::string> targets;
  for (int i = 0; i < 50; ++i) targets.insert(visit(*user));
  EXPECT_THAT(targets, testing::ElementsAre("/a1", "/b1"));
}

TEST(ScenarioUser, ThinksAfterEachStepWhetherOrNotItPassed) {
  const auto workload = workload_of(R"("think": "1s..3s",
      "steps": [{"path": "/a"}, {"path": "/b", "think": 0}, {"path": "/c", "think": "500ms"}])");
  const auto user = workload->make_user(0);
  Duration sum{};
  for (int round = 0; round < 1000; ++round) {
    visit(*user);
    const Duration pause = pause_of(*user);
    ASSERT_TRUE(pause >= 1s && pause <= 3s);
    sum += pause;
    visit(*user);
    next_request(*user);
    ASSERT_EQ(pause_of(*user), 500ms);
  }
  EXPECT_NEAR(to_seconds(sum), 2000, 60);
}

TEST(ScenarioUser, PollsUntilTheCheckHoldsOrTimeIsUp) {
  const auto workload = workload_of(R"("steps": [{"path": "/a/"},
      {"url": "job/x", "expect": {"json": {"": 1}}, "retry": {"every": "1s", "for": "2s"}}])");
  const auto user = workload->make_user(0);
  TimePoint now;
  const Expectation any;
  ResponseCheck ok;
  ok.begin(any);
  ok.on_status(200);
  for (const bool finishes : {true, false, true}) {
    visit(*user);
    EXPECT_FALSE(user->retries(ok, now, now));
    for (int attempt = 0; attempt < 2; ++attempt, now += 1s) {
      EXPECT_TRUE(answer(*user, next_request(*user), "0"));
      EXPECT_TRUE(user->retries(ok, now, now + 1ms));
      EXPECT_EQ(pause_of(*user), 1s);
    }
    if (finishes) {
      EXPECT_EQ(visit(*user, "1"), "/a/job/x");
    } else {
      EXPECT_TRUE(answer(*user, next_request(*user), "0"));
      EXPECT_FALSE(user->retries(ok, now, now + 1ms));
    }
  }
}

}  // namespace
}  // namespace hello::load::scenario
