// A generator that is stopped now and then, on sockets that stamp what arrives.

#include "base/random.hpp"
#include "checks.hpp"
#include "seeds.hpp"

namespace hello::simulation {
namespace {

Scenario stopped_for(Duration length, Duration period, double rate) {
  Scenario scenario{
      .generator_freeze = {30ms, length}, .generator_freeze_repeats = period, .stamps_arrivals = true};
  scenario.set_rate(rate);
  scenario.run.duration = 1s;
  return scenario;
}

TEST(OwnDelay, IsNoPartOfTheLatency) {
  for (const Duration pause : {25ms, 100ms}) {
    Scenario scenario = stopped_for(pause, 5 * pause, 500);
    scenario.server.service_time = 5ms;
    const stats::Result result = *simulate(scenario).result;
    EXPECT_EQ(result.requests.valid, 500);
    EXPECT_EQ(result.service_time.max(), 5100us);
    // After the longer pause, three times as many requests are due as there are connections.
    EXPECT_LE(result.latency.max(), pause == 25ms ? 5200us : 21ms);
    EXPECT_GT(result.generator_delay.max(), pause - 3ms);
    EXPECT_NEAR(*result.unobserved, 0.2, 0.02);
  }
}

TEST(OwnDelay, AShortPauseInTheBacklogOfALongOneDoesNotBringThatBack) {
  Scenario scenario = stopped_for(1s, {}, 500);
  scenario.later_generator_freeze = {1080ms, 10ms};
  scenario.server.service_time = 5ms;
  scenario.run = {.connections = 16, .duration = 2s};
  // The 500 requests of the long pause then wait only for each other: 16 at a time, for 5 ms each.
  EXPECT_NEAR(to_seconds(*simulate(scenario).result->latency.max()), 0.16, 0.02);
}

TEST(OwnDelay, StaysInTheLatencyWhileTheServerIsSeenToStall) {
  Scenario scenario = stopped_for(1s, {}, 20);
  scenario.generator_freeze.start = 1s;
  scenario.server.freeze = {800ms, 1700ms};
  scenario.run = {.connections = 64, .duration = 3s};
  EXPECT_GT(simulate(scenario).result->latency.percentile(90), 1300ms);
}

TEST(OwnDelay, StaysInTheLatencyUpToTheEndOfAStallThatEndsFirst) {
  Scenario scenario = stopped_for(1s, {}, 50);
  scenario.generator_freeze.start = 1100ms;
  scenario.server.freeze = {1s, 1s};
  scenario.run = {.connections = 64, .duration = 3s};
  // A third of the requests were due in the stall, and would have waited from nothing to a second.
  const stats::Histogram latency = simulate(scenario).result->latency;
  EXPECT_NEAR(to_seconds(*latency.percentile(90)), 0.7, 0.05);
  EXPECT_LT(latency.percentile(60), 20ms);
}

TEST(OwnDelay, StaysInTheLatencyIfTheServerHasStalledWhenThePauseEnds) {
  Scenario scenario = stopped_for(1s, {}, 100);
  scenario.generator_freeze.start = 1s;
  scenario.server.freeze = {1100ms, 1400ms};
  scenario.run = {.connections = 200, .duration = 3s};
  // The requests that were due as the stall began would have waited 1.4 s, and are seen to wait 0.5 s.
  EXPECT_NEAR(to_seconds(*simulate(scenario).result->latency.percentile(99)), 1.45, 0.06);
}

/// The service time is exactly the server's. The latency also holds all the time in which the request was due
/// while the server kept its connection busy.
std::string check_own_delay(const Scenario& scenario) {
  const Trial trial = simulate(scenario);
  Samples service;
  Samples latency;
  std::vector<std::vector<Span>> busy(scenario.run.connections);
  double position = 0;
  for (const DiaryEntry& request : trial.diary.requests) {
    const Arrival& arrival = trial.log.arrivals.at(request.number).front();
    const Span served{trial.left(arrival.time), arrival.body_sent + scenario.link_delay};
    const TimePoint due = trial.window.start + *time_of(scenario.stages, position++);
    Duration waited{};
    for (const Span& earlier : busy[request.user]) waited += earlier.overlap({due, served.start});
    busy[request.user].push_back(served);
    service.add(served.end - served.start);
    latency.add({waited + (served.end - served.start), served.end - due});
  }
  Findings findings;
  findings.compare("service_time", trial.result->service_time, service);
  findings.compare("latency", trial.result->latency, latency);
  return findings.text();
}

void check_stopped_seed(std::uint64_t seed) {
  Random random(seed);
  const auto up_to = [&](std::uint64_t most) { return static_cast<int>(1 + random.below(most)); };
  const Duration period = up_to(300) * 1ms + 10ms;
  Scenario scenario = stopped_for(period * up_to(60) / 100, period, 20 + up_to(300));
  scenario.run.connections = static_cast<std::uint64_t>(up_to(12));
  scenario.run.seed = seed;
  scenario.http2 = up_to(2) == 1;
  scenario.server.workers = static_cast<std::size_t>(up_to(8));
  scenario.server.service_time = up_to(20) * 1ms;
  scenario.server.service_time_varies = up_to(2) == 1;
  if (up_to(3) == 1) scenario.server.freeze = {up_to(800) * 1ms + 20ms, up_to(400) * 1ms};
  expect_no_findings(seed, scenario, [&] { return check_own_delay(scenario); });
}

TEST(OwnDelay, TakesNoWaitForTheServerOff) {
  for_chosen_seeds(0, check_stopped_seed);
}

}  // namespace
}  // namespace hello::simulation
