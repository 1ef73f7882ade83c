#include <gmock/gmock.h>

#include "simulated_peers.hpp"

// The server's codecs and deadlines, with their default limits, on the driven clock.

namespace hello::http {
namespace {

using namespace std::chrono_literals;
using testing::ContainsRegex;
using testing::HasSubstr;

/// Deadlines are checked this often, and a phase is first seen at such a check.
constexpr Duration kSweep = 200ms;

std::string post(const std::string& body) {
  return "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
}

class Http1Server : public testing::Test {
 protected:
  Http1Server() {
    peer_.connect();
    simulation_.run_for(1ms);
  }

  void expect_end_after(Duration expected) {
    simulation_.run_for(expected + 1s);
    ASSERT_TRUE(peer_.ended_at);
    EXPECT_GE(*peer_.ended_at - start_, expected);
    EXPECT_LE(*peer_.ended_at - start_, expected + 2 * kSweep);
  }

  net::Simulation simulation_;
  const TimePoint start_ = simulation_.now();
  SimulatedServer server_{simulation_, SimulatedServer::echo()};
  std::unique_ptr<net::EventLoop> loop_ = simulation_.make_loop();
  RawPeer peer_{*loop_};
};

TEST_F(Http1Server, AnswersInOrderHoweverTheBytesAreSplitOrDelayed) {
  server_.on_request = [](Exchange& exchange) {
    SimulatedServer::echo(exchange.request().body == "slow" ? 5s : 0s)(exchange);
  };
  for (const char byte : post("slow") + post("quick")) {
    peer_.write({&byte, 1});
    simulation_.run_for(1ms);
  }
  EXPECT_EQ(peer_.received, "");
  simulation_.run_for(5s);
  EXPECT_THAT(peer_.received, ContainsRegex("slowHTTP/1.1 200 .*quick$"));
}

TEST_F(Http1Server, AHeaderHasThirtySecondsHoweverItTrickles) {
  for (const char byte : std::string_view("GET /aaaaaaaaaaaaaaaaaaaa")) {
    peer_.write({&byte, 1});
    simulation_.run_for(1s);
  }
  expect_end_after(30s);
  EXPECT_THAT(peer_.received, HasSubstr("408"));
}

TEST_F(Http1Server, AnIdleConnectionEndsAfterSeventyFiveSeconds) {
  peer_.write(post(""));
  expect_end_after(75s);
  EXPECT_EQ(server_.loop().timeouts.get(), 0U);
}

TEST_F(Http1Server, ASlowButSteadyBodyAndALongLagAreNoTimeout) {
  server_.on_request = SimulatedServer::echo(1h);
  const std::string request = post(std::string(60'000, 'x'));
  for (std::size_t at = 0; at < request.size(); at += 200) {
    peer_.write(std::string_view(request).substr(at, 200));
    simulation_.run_for(1s);
  }
  simulation_.run_for(1h);
  EXPECT_THAT(peer_.received, testing::EndsWith(std::string(60'000, 'x')));
  EXPECT_EQ(server_.loop().timeouts.get(), 0U);
}

TEST_F(Http1Server, ACloseThatComesWithARequestIsNoticedWithoutDelay) {
  for (int i = 0; i < 5; ++i) {
    peer_.write(post("x"));
    if (i == 4) peer_.transport.end_output();
    simulation_.run_for(2 * simulation_.link().delay);
  }
  EXPECT_TRUE(peer_.ended_at);
  EXPECT_EQ(server_.loop().responses[2].get(), 5U);
}

TEST_F(Http1Server, TrailersReachTheRouteButAreNoHeaders) {
  server_.on_request = [](Exchange& exchange) {
    EXPECT_EQ(exchange.request().trailers.find("Authorization"), "late");
    EXPECT_FALSE(exchange.request().headers.find("Authorization"));
    exchange.respond();
  };
  peer_.write(
      "POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nAuthorization: late\r\n\r\n");
  simulation_.run_for(1s);
  EXPECT_THAT(peer_.received, HasSubstr("200 OK"));
}

TEST_F(Http1Server, ADeclinedUpgradeGoesOnAsHttp) {
  server_.on_request = SimulatedServer::echo(1s);
  peer_.write("GET / HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n" + post("next"));
  simulation_.run_for(3s);
  EXPECT_THAT(peer_.received, ContainsRegex("200 OK.*200 OK.*next$"));
}

TEST_F(Http1Server, AnExceptionInARouteIsA500) {
  server_.on_request = [](Exchange&) { throw std::runtime_error("on purpose"); };
  peer_.write(post(""));
  simulation_.run_for(1s);
  EXPECT_THAT(peer_.received, HasSubstr("500"));
}

class AnyServer : public testing::TestWithParam<bool> {};
INSTANTIATE_TEST_SUITE_P(, AnyServer, testing::Bool(),
                         [](const auto& test) { return test.param ? "http2" : "http1"; });

TEST_P(AnyServer, ShutdownFinishesTheRequestsInHand) {
  net::Simulation simulation;
  SimulatedServer server(simulation, SimulatedServer::echo(5s));
  SimulatedClient client(simulation, {.http2 = GetParam()});
  const RecordedCall& call = client.send();
  simulation.run_for(1s);
  simulation.stop_listening(80);
  server.loop().begin_shutdown();
  simulation.run_for(4s);
  EXPECT_EQ(server.loop().open_connections, 1U);
  simulation.run_for(kSweep);
  EXPECT_EQ(call.outcome(), "complete");
  EXPECT_EQ(server.loop().open_connections, 0U);
}

TEST_P(AnyServer, APeerThatStopsReadingIsDroppedAfterTheIdleTimeout) {
  net::Simulation simulation;
  SimulatedServer server(simulation, [](Exchange& exchange) {
    static const std::string kBlock(4096, 'x');
    exchange.response().body = Body::repeating(kBlock, 0, 1'000'000'000);
    exchange.respond();
  });
  SimulatedClient client(simulation, {.http2 = GetParam()});
  simulation.run_for(1ms);
  client.send();
  simulation.freeze(*client.loop, 1h);
  simulation.run_for(75s);
  EXPECT_EQ(server.loop().open_connections, 1U);
  simulation.run_for(2 * kSweep);
  EXPECT_EQ(server.loop().open_connections, 0U);
}

}  // namespace
}  // namespace hello::http
