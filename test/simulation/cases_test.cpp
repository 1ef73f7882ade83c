// Servers that could fool a load generator, one by one. Every figure of each run is also checked against the
// truth, as for the drawn runs.

#include <gtest/gtest.h>

#include "checks.hpp"
#include "judge/verdict.hpp"

namespace hello::simulation {
namespace {

using Excess = ServerModel::Excess;

class Simulated : public testing::Test {
 protected:
  stats::Result run() {
    trial = simulate(scenario);
    EXPECT_EQ(check(trial), "") << describe(scenario);
    return trial.result.value();
  }

  static stats::Verdict judge(const stats::Result& result, std::string_view thresholds = "") {
    return stats::judge(result, stats::parse_thresholds(thresholds));
  }

  Scenario scenario;
  ServerModel& server = scenario.server;
  load::RunShape& settings = scenario.run;
  Trial trial;
};

TEST_F(Simulated, AHealthyServerPassesWithExactFigures) {
  scenario.set_rate(100);
  settings.count = 100;
  const stats::Result result = run();
  EXPECT_EQ(result.latency.min(), 1100us);
  EXPECT_EQ(result.latency.max(), 1100us);
  EXPECT_EQ(result.request_rate(), 100);
  EXPECT_TRUE(judge(result, "max<1.2ms").passed);
}

TEST_F(Simulated, SlowFailuresCountAgainstALatencyLimit) {
  server.slow_errors = 0.04;
  scenario.set_rate(200);
  settings.connections = 50;
  settings.duration = 10s;
  const stats::Result result = run();
  EXPECT_LT(result.latency.max(), 2ms);
  EXPECT_TRUE(judge(result, "error_rate<5%").passed);
  EXPECT_FALSE(judge(result, "p99<100ms,error_rate<5%").passed);
}

TEST_F(Simulated, TheWaitForAOneWorkerServersHandshakeIsLatency) {
  server.handshake_time = 20ms;
  server.most_connections = server.requests_per_connection = 1;
  settings.connections = 100;
  settings.duration = 4s;
  EXPECT_GT(run().latency.percentile(50), 1s);
}

TEST_F(Simulated, AFreezeThatBeginsInTheWarmUpCounts) {
  server.freeze = {900ms, 1100ms};
  settings.connections = 2;
  settings.warmup = 1s;
  settings.duration = 2s;
  const stats::Result result = run();
  EXPECT_GT(result.latency.max(), 1s);
  EXPECT_FALSE(judge(result, "max<500ms").passed);
}

TEST_F(Simulated, AServerThatIsDeadHalfTheTimeMissesAnErrorLimit) {
  server.outage = {2s, 3s};
  settings.connections = 2;
  settings.duration = 6s;
  for (const std::uint32_t threads : {1, 2}) {
    settings.threads = threads;
    const stats::Result result = run();
    EXPECT_LT(result.error_rate(), 0.05);
    EXPECT_NEAR(result.outage_seconds.value(), 3, 0.06);
    EXPECT_FALSE(judge(result, "error_rate<5%").passed);
  }
}

TEST_F(Simulated, StepsMixFromTheStartThoughUsersAreMany) {
  scenario.steps = 3;
  scenario.set_rate(200);
  settings.connections = 500;
  settings.duration = 4s;
  const stats::Result result = run();
  for (const stats::Step& step : result.steps)
    EXPECT_NEAR(static_cast<double>(step.requests.valid), 800.0 / 3, 1);
  EXPECT_EQ(trial.diary.requests.at(2).step, 2);
  EXPECT_TRUE(judge(result).passed);
}

TEST_F(Simulated, RequestsBehindAnAnnouncedCloseAreSentAgainAndNoneStarves) {
  server.requests_per_connection = 1;
  scenario.upload_size = 10;
  settings.connections = 1;
  settings.in_flight = 16;
  settings.count = 200;
  for (const bool http2 : {false, true}) {
    scenario.http2 = http2;
    const stats::Result result = run();
    EXPECT_EQ(result.requests.valid, 200);
    EXPECT_GT(result.requests.resent, 200);
    // Each waits for the 15 before it, and a connection with one request takes up to 1.3 ms.
    EXPECT_GT(result.latency.percentile(50), 16ms);
    EXPECT_LT(result.latency.max(), 17 * 1300us);
  }
}

TEST_F(Simulated, AServerThatServesOneConnectionStarvesTheRestWithAnyNumberOfThreads) {
  server.most_connections = 1;
  scenario.http2 = true;
  scenario.timeout = 1s;
  settings.connections = 3;
  settings.count = 20;
  for (const bool open_loop : {false, true}) {
    if (open_loop) scenario.set_rate(10);
    for (const Excess excess : {Excess::kIsDropped, Excess::kIsRefused, Excess::kWaits}) {
      server.excess = excess;
      for (const std::uint32_t threads : {1, 2, 3}) {
        settings.threads = threads;
        const stats::Result result = run();
        EXPECT_EQ(result.requests.valid, 20) << describe(scenario);
        EXPECT_EQ(result.connections.starved, 2) << describe(scenario);
        EXPECT_FALSE(judge(result).passed) << describe(scenario);
        EXPECT_FALSE(judge(result, "error_rate<60%").passed) << describe(scenario);
        EXPECT_TRUE(judge(result, open_loop ? "error_rate<70%,max<2ms" : "error_rate<70%").passed)
            << describe(scenario);
      }
    }
  }
}

TEST_F(Simulated, AGeneratorThatIsPausedHalfTheTimeIsNamed) {
  scenario.generator_freeze = {50ms, 50ms};
  scenario.generator_freeze_repeats = 100ms;
  scenario.set_rate(200);
  settings.duration = 2s;
  const stats::Result result = run();
  EXPECT_NEAR(result.generator_paused, 0.5, 0.1);
  EXPECT_NEAR(*result.unobserved, 0.5, 0.1);
  EXPECT_NE(judge(result, "p99.9<1ms").summary().find("the generator was paused"), std::string::npos);
}

TEST_F(Simulated, AnImpossibleRateEndsOnTimeAndCountsEveryRequest) {
  scenario.set_rate(1e8);
  scenario.timeout = 1s;
  settings.connections = 4;
  settings.duration = 1s;
  for (const std::size_t most_connections : {4, 1}) {
    server.most_connections = most_connections;
    settings.threads = 2;
    trial = simulate(scenario);  // The check would list every request of the schedule.
    const stats::Result& result = trial.result.value();
    EXPECT_EQ(result.requests.started(), trial.diary.requests.size());
    EXPECT_EQ(result.requests.started() + result.requests.unsent, 100'000'000);
    EXPECT_EQ(result.latency.count(), 100'000'000);
    EXPECT_LE(trial.finish, trial.window.end + scenario.timeout);
    EXPECT_FALSE(judge(result).passed);
  }
}

}  // namespace
}  // namespace hello::simulation
