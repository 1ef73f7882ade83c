// The engine's side of a workload: operations, channels and groups, with no help from `Request`.

#include <gmock/gmock.h>

#include "../simulated_server.hpp"
#include "engine/operation.hpp"
#include "engine/runner.hpp"
#include "engine/session.hpp"
#include "ws/client_settings.hpp"
#include "ws/handshake.hpp"
#include "ws/server_session.hpp"

namespace hello::load::operations {
namespace {

using namespace std::chrono_literals;

/// Sends its text on one channel, and takes any answer.
class Ask final : public Operation, private http::Call {
 public:
  Ask(std::size_t channel, int ends) : ends_(ends) {
    step = channel;
    request_.headers.add("Host", "site");
  }

 private:
  void start(TimePoint) override { attempt.session().send(step, *this, request_); }
  void fail_to_connect(const http::Failure& failure, TimePoint) override { on_failure(failure); }
  void time_out(TimePoint now) override {
    attempt.session().channel(step).cancel(*this);
    attempt.time_out([] { return Recorder::Explanation(); }, now);
  }

  void on_status(int status, TimePoint first_byte) override { attempt.answered(first_byte, status); }
  void on_field(std::string_view, std::string_view) override {}
  void on_body(std::string_view) override {}
  void on_complete(const http::Completion& completion) override {
    for (int i = 0; i < ends_; ++i) attempt.succeed({}, completion.time);
  }
  void on_failure(const http::Failure& failure) override {
    attempt.fail(failure.cause, [] { return Recorder::Explanation(); }, attempt.session().loop().now());
  }

  const int ends_;
  http::ClientRequest request_{.method = "POST", .body = http::Body("hello")};
};

/// In each turn a user asks over HTTP/1.1, HTTP/2 and a WebSocket at once.
class ThreeWays final : public Workload {
 public:
  /// Each operation ends its attempt `ends` times.
  explicit ThreeWays(int ends = 1) : ends_(ends) {
    const auto websocket = std::make_shared<http::ws::ClientSettings>();
    websocket->handshake.headers.add("Host", "site");
    websocket->pairing = http::ws::ClientSettings::Pairing::kOrder;
    traits.other_channels = {SimulatedServer::target({.http2 = true}).settings,
                             SimulatedServer::target({.protocol = websocket}).settings};
  }

  std::vector<std::string> step_names() const override { return {"HTTP/1.1", "HTTP/2", "WebSocket"}; }
  std::unique_ptr<User> make_user(UserPlace) const override { return std::make_unique<Asker>(ends_); }

 private:
  struct Asker final : User {
    explicit Asker(int ends) : asks{{0, ends}, {1, ends}, {2, ends}} {}
    Action next() override { return std::exchange(has_asked, false) ? Action(Wait{100ms}) : Send(); }
    Turn take_turn(std::uint64_t) override {
      has_asked = true;
      return {operations};
    }

    Ask asks[3];
    Operation* const operations[3] = {&asks[0], &asks[1], &asks[2]};
    bool has_asked = false;
  };

  const int ends_;
};

class Operations : public testing::Test {
 protected:
  struct Echo final : http::ws::MessageHandler {
    explicit Echo(http::ws::ServerSession& socket) : session(socket) {}
    void on_message(const http::ws::Message& message) override { session.send(message); }
    void on_ping(std::string_view payload) override { session.send({http::ws::Opcode::kPong, payload}); }

    http::ws::ServerSession& session;
  };

  void serve(http::Exchange& exchange) const {
    if (!exchange.request().headers.find("Upgrade")) return SimulatedServer::echo(lag_)(exchange);
    http::ws::accept(exchange,
                     [](http::ws::ServerSession& session) { return std::make_unique<Echo>(session); });
  }

  std::vector<stats::Result> run(const std::vector<Group>& groups, std::uint32_t threads = 1) {
    const auto loop = simulation_.make_loop();
    return run_in({*loop, [this] { return simulation_.make_loop(); }}, {.threads = threads, .duration = 2s},
                  groups);
  }

  Duration lag_ = 350ms;
  net::Simulation simulation_;
  SimulatedServer server_{simulation_, [this](http::Exchange& exchange) { serve(exchange); }};
  const http::Target target_ = SimulatedServer::target({.timeout = 1s});
  const LoadSettings one_user_{.connections = 1};
};

TEST_F(Operations, OfOneUserAreInFlightTogetherOnChannelsOfDifferentProtocols) {
  const stats::Result result = run({{one_user_, target_, ThreeWays()}}).front();
  EXPECT_EQ(result.requests.not_valid(), 0U);
  // A turn takes 450 ms with its pause. It would take 800 ms if the requests went one after the other.
  for (const stats::Step& step : result.steps) EXPECT_EQ(step.requests.valid, 5U) << step.name;
  EXPECT_GT(result.steps.at(1).latency.min(), lag_);
  EXPECT_LT(result.steps.at(2).latency.max(), 10ms);
  EXPECT_EQ(result.statuses, (std::map<int, std::uint64_t>{{200, 10}}));
  EXPECT_EQ(result.connections.opened, 3U);
}

TEST_F(Operations, TimeOutEachByItself) {
  lag_ = 5s;
  const stats::Result result = run({{one_user_, target_, ThreeWays()}}).front();
  EXPECT_EQ(result.errors.at("timeout").count, 4U);
  EXPECT_EQ(result.steps.at(2).requests.valid, 2U);
  EXPECT_EQ(result.requests.started(), 6U);
}

TEST_F(Operations, ThatEndTwiceEndTheRunAndAreCountedOnce) {
  const stats::Result result = run({{one_user_, target_, ThreeWays(2)}}).front();
  EXPECT_FALSE(result.complete);
  EXPECT_EQ(result.internal_error, "an attempt ended twice");
  EXPECT_EQ(result.requests.valid, 1U);
  EXPECT_EQ(result.requests.unfinished, 2U);
}

TEST_F(Operations, GroupsShareAWindowAndKeepTheirOwnPaceAndResult) {
  const ThreeWays workload;
  const LoadSettings paced{.connections = 6, .pace = RequestRate{RateProfile::constant(4)}};
  const LoadSettings arriving{.connections = 4, .pace = UserRate{1.5}};
  const auto results =
      run({{one_user_, target_, workload}, {paced, target_, workload}, {arriving, target_, workload}}, 3);
  ASSERT_EQ(results.size(), 3U);
  EXPECT_EQ(results[0].requests.valid, 3U * 5);
  EXPECT_EQ(results[1].requests.valid, 3U * 8);
  EXPECT_EQ(results[2].rounds.value().completed, 3U);
  for (const stats::Result& result : results) {
    EXPECT_EQ(result.seconds, 2);
    EXPECT_EQ(result.requests.not_valid(), 0U);
    EXPECT_EQ(result.open_loop, &result != &results.front());
  }
}

}  // namespace
}  // namespace hello::load::operations
