#include "engine/runner.hpp"

#include <gmock/gmock.h>

#include "../findings.hpp"
#include "../run_shape.hpp"
#include "../simulated_server.hpp"
#include "workloads/http/request.hpp"

// Whole runs on the driven clock, where times are exact.

namespace hello::load {
namespace {

using namespace std::chrono_literals;

/// Gives each user the same script: a function from the number of its actions so far to the next one.
class ScriptedWorkload final : public Workload {
 public:
  using Script = std::function<Action(std::uint64_t user, std::uint64_t actions)>;

  explicit ScriptedWorkload(Script script) : script_(std::move(script)) {
    request_.headers.add("Host", "test");
  }

  std::unique_ptr<User> make_user(UserPlace place) const override {
    return std::make_unique<ScriptedUser>(*this, place.index);
  }

 private:
  struct ScriptedUser final : RequestUser<> {
    ScriptedUser(const ScriptedWorkload& owner, std::uint64_t user)
        : RequestUser(owner.basis_), workload(owner), index(user) {}
    Action next() override { return workload.script_(index, actions++); }
    PreparedRequest prepare(std::uint64_t) override { return {&workload.request_, &workload.expectation_}; }

    const ScriptedWorkload& workload;
    std::uint64_t index;
    std::uint64_t actions = 0;
  };

  Script script_;
  RequestBasis basis_;
  http::ClientRequest request_;
  Expectation expectation_;
};

class SimulatedRun : public testing::TestWithParam<bool> {
 protected:
  /// Each request takes exactly this long, with its two trips over the link.
  void let_requests_take(Duration time) {
    server_.on_request = SimulatedServer::echo(time - 2 * simulation_.link().delay);
  }

  stats::Result run(const RunShape& settings, Duration timeout = 30s) {
    const auto loop = simulation_.make_loop();
    return run_in({*loop, [this] { return simulation_.make_loop(); },
                   [this] { return simulation_.now() >= interrupt_at_; }},
                  settings, SimulatedServer::target({.http2 = GetParam(), .timeout = timeout}),
                  ScriptedWorkload(script_));
  }

  net::Simulation simulation_;
  SimulatedServer server_{simulation_, SimulatedServer::echo()};
  ScriptedWorkload::Script script_ = [](std::uint64_t, std::uint64_t) { return Send{}; };
  TimePoint interrupt_at_ = kNever;
};
INSTANTIATE_TEST_SUITE_P(, SimulatedRun, testing::Bool(),
                         [](const auto& test) { return test.param ? "http2" : "http1"; });

TEST_P(SimulatedRun, RateTimesLatencyIsTheNumberOfConnections) {
  let_requests_take(50ms);
  const stats::Result result = run({.connections = 10, .threads = 3, .count = 100});
  EXPECT_EQ(result.requests.valid, 100U);
  EXPECT_DOUBLE_EQ(result.seconds, 0.5);
  EXPECT_EQ(result.latency.min(), 50ms);
  EXPECT_EQ(result.latency.max(), 50ms);
  EXPECT_NEAR(result.connection_time->in_request, 5, 1e-9);
  EXPECT_NEAR(result.connection_time->total(), 5, 1e-9);
  EXPECT_EQ(result.outage_seconds, 0);
}

TEST_P(SimulatedRun, AFrozenServerShowsInThePercentilesOfAnOpenLoop) {
  simulation_.at(simulation_.now() + 2s, [this] { simulation_.freeze(server_.loop().events(), 2s); });
  const stats::Result result =
      run({.connections = 10, .threads = 2, .duration = 6s, .rate = RateProfile::constant(500)});
  EXPECT_EQ(result.requests.valid, 3000U);
  // A third of the requests fell due in the freeze, evenly.
  EXPECT_NEAR(to_seconds(*result.latency.percentile(75)), 0.5, 0.015);
  EXPECT_NEAR(to_seconds(*result.latency.percentile(99)), 1.94, 0.015);
  EXPECT_LT(result.service_time.percentile(90), 1ms);
}

TEST_P(SimulatedRun, RequestsThatCannotBeSentInTimeAreUnsent) {
  let_requests_take(100ms);
  const stats::Result result =
      run({.connections = 1, .duration = 1s, .rate = RateProfile::constant(200)}, 700ms);
  EXPECT_EQ(result.requests.started(), 17U);
  EXPECT_EQ(result.requests.unsent, 183U);
  EXPECT_GE(result.latency.percentile(50), 700ms);
}

TEST_P(SimulatedRun, AWarmUpIsExtraAndEndsWhenTheRateIsSteady) {
  let_requests_take(10ms);
  const stats::Result result = run({.connections = 4, .duration = 1s, .warm_up_until_steady = true});
  EXPECT_NEAR(result.warmup_seconds, 1.6, 0.01);
  EXPECT_EQ(result.requests.valid, 400U);
  EXPECT_EQ(result.request_rate(), 400);
}

TEST_P(SimulatedRun, APauseIsInNoLatency) {
  let_requests_take(100ms);
  script_ = [](std::uint64_t, std::uint64_t actions) {
    return actions % 2 == 0 ? Action(Send{}) : Wait{900ms};
  };
  const stats::Result result = run({.connections = 5, .duration = 1min});
  EXPECT_EQ(result.requests.valid, 300U);
  EXPECT_EQ(result.latency.max(), 100ms);
  EXPECT_NEAR(result.connection_time->in_request, 30, 1e-6);
  EXPECT_NEAR(result.connection_time->thinking, 270, 1e-6);
}

TEST_P(SimulatedRun, EndsWhenEveryUserIsDone) {
  let_requests_take(1s);
  script_ = [](std::uint64_t user, std::uint64_t actions) {
    return actions <= user ? Action(Send{}) : Done{};
  };
  const stats::Result result = run({.connections = 3, .threads = 2, .duration = 1h});
  EXPECT_TRUE(result.complete);
  EXPECT_EQ(result.requests.valid, 6U);
  EXPECT_DOUBLE_EQ(result.seconds, 3);
  EXPECT_NEAR(result.connection_time->idle, 3, 1e-9);
}

TEST_P(SimulatedRun, AnExceptionOnOneThreadEndsAllWithAPartialResult) {
  let_requests_take(100ms);
  script_ = [](std::uint64_t user, std::uint64_t actions) {
    if (user == 1 && actions == 20) throw std::runtime_error("out of ideas");
    return Send{};
  };
  const stats::Result result = run({.connections = 2, .threads = 2, .duration = 1h});
  EXPECT_FALSE(result.complete);
  EXPECT_EQ(result.internal_error, "out of ideas");
  EXPECT_DOUBLE_EQ(result.seconds, 2);
  EXPECT_GE(result.requests.valid, 39U);
  EXPECT_LE(result.requests.started(), 41U);
}

TEST_P(SimulatedRun, AnInterruptionLeavesTheRequestsInFlightUnfinishedAtTheirAge) {
  let_requests_take(20s);
  interrupt_at_ = simulation_.now() + 5s;
  const stats::Result result = run({.connections = 4, .duration = 1h});
  EXPECT_FALSE(result.complete);
  EXPECT_EQ(result.requests.unfinished, 4U);
  EXPECT_DOUBLE_EQ(to_seconds(*result.latency.min()), result.seconds);
  EXPECT_NEAR(result.seconds, 5, 0.25);
}

TEST_P(SimulatedRun, ACountGivesUpFiveSecondsAfterTheServerHasGone) {
  let_requests_take(100ms);
  simulation_.at(simulation_.now() + 1s, [this] {
    simulation_.stop_listening(80);
    server_.loop().begin_shutdown();
  });
  const stats::Result result = run({.connections = 2, .count = 1'000'000});
  EXPECT_TRUE(has_finding(result, "gave_up"));
  EXPECT_EQ(result.requests.started() + result.requests.unsent, 1'000'000U);
  EXPECT_NEAR(result.seconds, 6, 0.1);
  EXPECT_NEAR(*result.outage_seconds, 5, 0.1);
}

}  // namespace
}  // namespace hello::load
