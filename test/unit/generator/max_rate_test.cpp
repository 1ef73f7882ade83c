#include "generator/max_rate.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "base/errors.hpp"
#include "base/random.hpp"
#include "planning.hpp"

namespace hello::load {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Ge;
using testing::Le;

/// One queue of unlimited depth, served at `capacity` requests a second, and then a delay.
struct ModelServer {
  double capacity = 1000;
  double delay_seconds = 0;
  bool delay_is_exponential = false;

  stats::Result run(const Load& step) {
    const auto& [settings, load, config] = step;
    stats::Result result{.config = config,
                         .open_loop = true,
                         .seconds = to_seconds(*settings.duration),
                         .warmup_seconds = to_seconds(settings.warmup)};
    std::exponential_distribution<double> exponential;
    const double gap = 1 / load.request_rate()->opening_rate();
    double due = -result.warmup_seconds;
    double free_at = due;
    while (due < result.seconds) {
      free_at = std::max(free_at, due) + 1 / capacity;
      const double end = free_at + delay_seconds * (delay_is_exponential ? exponential(random) : 1);
      if (end >= 0 && end < result.seconds) ++result.traffic.valid_responses;
      if (due >= 0) {
        ++result.requests.valid;
        result.latency.record(from_seconds(end - due));
      }
      due += gap * (load.arrival == Arrival::kPoisson ? exponential(random) : 1);
    }
    result.intervals.push_back({.seconds = result.seconds, .valid = result.traffic.valid_responses});
    return result;
  }

  std::mt19937_64 random{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must be repeatable.
};

MaxRate search(ModelServer server, const Arguments& more) {
  const Arguments usual{"--find_max_rate", "-d2s", "--rate=" + std::to_string(server.capacity * 0.37)};
  return find_max_rate(plan_of(usual + more), {.run = std::bind_front(&ModelServer::run, &server)});
}

TEST(MaxRate, ADeepQueueDoesNotPassForCapacity) {
  for (const char* warmup : {"--warmup=0", "--warmup=1s"}) {
    const MaxRate found = search({}, {warmup, "--threshold=p99<1s"});
    EXPECT_THAT(found.rate.value_or(0), AllOf(Ge(940), Le(1025)));
    EXPECT_THAT(found.result.search, testing::Contains(testing::Field(&stats::SearchStep::outcome,
                                                                      testing::HasSubstr("backlog grew"))));
    EXPECT_EQ(found.result.search.back().outcome, "confirmed");
    EXPECT_EQ(found.result.search.back().asked_rate, found.rate);
  }
}

TEST(MaxRate, BlamesTheConnectionsOnlyIfMoreWouldHelp) {
  // Past the capacity, ten connections are in use for 10 ms each.
  const auto bottleneck = [](Duration service_time_when_idle, Duration wait_for_a_connection) {
    const auto run = [&](const Load& step) {
      stats::Result result = ModelServer().run(step);
      const bool overloaded = step.load.request_rate()->opening_rate() > 1000;
      result.service_time.record(overloaded ? 10ms : service_time_when_idle);
      result.send_delay.record(overloaded ? wait_for_a_connection : 0s);
      result.requests.failed = overloaded ? 1 : 0;
      return result;
    };
    const Plan plan = plan_of({"--find_max_rate", "-d2s", "--rate=370", "-c10"});
    return find_max_rate(plan, {.run = run}).bottleneck;
  };
  EXPECT_THAT(bottleneck(10ms, 20ms), testing::HasSubstr("every connection was busy"));
  EXPECT_EQ(bottleneck(10ms, 0s), "The generator was not the limit.");
  EXPECT_EQ(bottleneck(1ms, 20ms), "The generator was not the limit.") << "they queued in the server";
}

TEST(MaxRate, AFirstRateFarAboveCapacityComesDown) {
  EXPECT_THAT(search({}, {"--rate=4000"}).rate.value_or(0), AllOf(Ge(940), Le(1025)));
}

TEST(MaxRate, ASlowServerIsMeasuredToWithinAFewRequests) {
  EXPECT_THAT(search({.capacity = 10}, {"-d10s"}).rate.value_or(0), AllOf(Ge(9.4), Le(10.5)));
}

TEST(MaxRate, ALongSteadyLatencyIsNoBacklog) {
  for (const double delay : {0.2, 1.5, 5.0}) {
    const MaxRate found = search({.delay_seconds = delay}, {});
    EXPECT_THAT(found.rate.value_or(0), AllOf(Ge(940), Le(1100))) << delay;
    EXPECT_GE(stats::config_number(found.result.config, "warmup"), delay);
    EXPECT_NEAR(*found.result.request_rate(), std::min(1000.0, *found.rate), 10);
  }
}

TEST(MaxRate, ChanceIsNoBacklog) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    const MaxRate found =
        search({.delay_seconds = 0.1, .delay_is_exponential = true, .random = std::mt19937_64(seed)},
               {"-d5s", "--arrival=poisson"});
    EXPECT_THAT(found.rate.value_or(0), AllOf(Ge(850), Le(1070))) << seed;
  }
}

/// Searches a server that holds 504 requests a second, times `speed()` in each step.
MaxRate search_unsteady(const std::function<double()>& speed) {
  const auto run = [&](const Load& step) { return ModelServer{.capacity = 504 * speed()}.run(step); };
  return find_max_rate(plan_of({"--find_max_rate", "-d1s", "--rate=180"}), {.run = run});
}

TEST(MaxRate, UnluckyStepsDoNotSetTheCeiling) {
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    Random random(seed);
    const MaxRate found =
        search_unsteady([&] { return (random.below(7) == 0 ? 0.6 : 1) * (0.97 + 0.06 * random.fraction()); });
    EXPECT_NEAR(found.rate.value_or(0), 504, 50.4) << seed;
    EXPECT_GT(found.result.failing_rate, found.rate) << seed;
  }
}

TEST(MaxRate, SaysThatTheSpeedChangedAndAlwaysEnds) {
  int steps = 0;
  const MaxRate slowed = search_unsteady([&] { return ++steps > 9 ? 0.7 : 1; });
  EXPECT_NEAR(slowed.rate.value_or(0), 353, 35);
  EXPECT_THAT(slowed.result.findings,
              testing::Contains(testing::Field(&stats::Finding::code, "speed_changed")));
  for (std::uint64_t seed = 1; seed <= 50; ++seed) {
    Random random(seed);
    EXPECT_LE(search_unsteady([&] { return 0.3 + 1.4 * random.fraction(); }).result.search.size(), 28)
        << seed;
  }
}

TEST(MaxRate, AStepThatCannotStartEndsTheSearchAndKeepsTheOthers) {
  ModelServer server;
  int runs = 0;
  const auto run = [&](const Load& step) {
    if (++runs > 2) throw StartError("refused");
    return server.run(step);
  };
  const Plan plan = plan_of({"-d1s", "--rate=100", "--find_max_rate"});
  const MaxRate found = find_max_rate(plan, {.run = run});
  EXPECT_FALSE(found.rate);
  EXPECT_EQ(found.stop_reason, "refused");
  EXPECT_EQ(found.result.search.size(), 2);
  EXPECT_THROW(find_max_rate(plan, {.run = run}), StartError);
}

}  // namespace
}  // namespace hello::load
