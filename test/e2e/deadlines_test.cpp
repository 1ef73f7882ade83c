#include <list>
#include <thread>

#include "base/process.hpp"
#include "support/hand_client.hpp"
#include "support/load_run.hpp"
#include "support/raw_http2.hpp"

namespace hello::e2e {
namespace {

using testing::HasSubstr;

class Deadlines : public OverProtocols {
 protected:
  /// Sends a byte every 100 ms. True if the server hung up before the bytes ran out.
  static bool trickle(RawSocket& socket, std::string_view bytes) {
    for (const char byte : bytes) {
      if (socket.ended() || !socket.send({&byte, 1})) return true;
      std::this_thread::sleep_for(100ms);
    }
    return false;
  }

  static bool becomes_empty(const HelloServer& server) {
    return eventually([&] { return server.metric("hello_connections") == 1; });
  }
};
RUN_OVER_ALL_PROTOCOLS(Deadlines);

TEST_P(Deadlines, AHandshakeOrAHeaderCannotTrickle) {
  const HelloServer server({"--header_timeout=1s"}, GetParam());
  RawSocket silent(server.port());
  HandClient client(server, GetParam());
  EXPECT_TRUE(trickle(client.socket, client.header("GET", "/" + std::string(200, 'x'))));
  EXPECT_EQ(silent.read_to_end(), "");
  if (GetParam().tls) {
    RawSocket shy(server.port());
    EXPECT_TRUE(trickle(shy, "\x16\x03\x01\x02\x00\x01"s + std::string(200, '\0')));
  }
  // Neither closes its own end, nor answers close_notify.
  EXPECT_TRUE(becomes_empty(server));
  EXPECT_GE(server.metric("hello_timeouts_total"), 2);
}

TEST_P(Deadlines, ABodyCannotTrickle) {
  const HelloServer server({"--idle_timeout=1s"}, GetParam());
  HandClient client(server, GetParam());
  client.socket.send(client.header("POST", "/", 200));
  EXPECT_TRUE(trickle(client.socket, client.body(std::string(200, 'x'), true)));
  EXPECT_THAT(client.read_body(), HasSubstr("--idle_timeout"));
}

TEST_P(Deadlines, IdleAndUnreadingClientsAreDropped) {
  const HelloServer server({"--idle_timeout=1s"}, GetParam());
  HandClient idle(server, GetParam());
  idle.socket.send(idle.header("GET", "/"));
  HandClient deaf(server, GetParam());
  deaf.socket.send(deaf.header("GET", "/bytes/100000000000"));
  RawSocket stingy = server.connect();
  stingy.send(GetParam().http2 ? h2::preface(1) + h2::request(1, "GET", "/", true)
                               : "GET / HTTP/1.0\r\n\r\n");
  EXPECT_TRUE(becomes_empty(server));
  EXPECT_EQ(idle.read_body(), "Hello, world!\n");
}

TEST_P(Deadlines, AClientThatLeavesInMidResponseIsForgottenAtOnce) {
  const HelloServer server({"--idle_timeout=10m", "--header_timeout=10m"}, GetParam());
  for (int i = 0; i < 20; ++i) {
    HandClient client(server, GetParam());
    client.socket.send(client.header("GET", "/bytes/100000000000"));
    client.socket.read(i % 2);
  }
  EXPECT_TRUE(becomes_empty(server));
}

TEST_P(Deadlines, AClientThatLeavesBehindAFullPipelineIsForgotten) {
  const HelloServer server({"--header_timeout=2s"}, GetParam());
  for (const bool resets : {false, true}) {
    HandClient client(server, GetParam());
    const double before = server.metric("hello_requests_total");
    std::string requests;
    for (int i = 0; i < 1030; ++i) requests += client.header("GET", "/?lag=3600000");
    client.socket.send(requests);
    ASSERT_TRUE(eventually([&] { return server.metric("hello_requests_total") >= before + 100; }));
    resets ? client.socket.reset() : client.socket.close();
    EXPECT_TRUE(becomes_empty(server));
  }
}

TEST_P(Deadlines, ACloseThatComesWithARequestIsNoticed) {
  const HelloServer server({"--idle_timeout=10m", "--header_timeout=10m"}, GetParam());
  HandClient client(server, GetParam());
  for (int i = 0; i < 5; ++i) {
    if (i == 4) client.socket.cork();
    client.socket.send(client.header("GET", "/"));
    if (i == 4) client.socket.end_output();
    EXPECT_EQ(client.read_body(), "Hello, world!\n");
  }
  EXPECT_TRUE(becomes_empty(server));
}

TEST_P(Deadlines, AnHonestSlowClientFinishes) {
  const HelloServer server({"--header_timeout=2s", "--idle_timeout=2s"}, GetParam());
  HandClient waiting(server, GetParam());
  waiting.socket.send(waiting.header("GET", "/?lag=3000"));
  HandClient reader(server, GetParam());
  reader.socket.send(reader.header("GET", "/bytes/100000000000"));
  HandClient writer(server, GetParam());
  writer.socket.send(writer.header("POST", "/", 35 * 200));
  for (int i = 1; i <= 35; ++i) {
    std::this_thread::sleep_for(100ms);
    writer.socket.send(writer.body(std::string(200, 'x'), i == 35));
    ASSERT_EQ(reader.socket.read(300'000).size(), 300'000U);
  }
  EXPECT_EQ(writer.read_body().size(), 35U * 200);
  EXPECT_EQ(waiting.read_body(), "Hello, world!\n");
  EXPECT_EQ(server.metric("hello_timeouts_total"), 0);
}

TEST_P(Deadlines, FiveThousandSlowClientsHoldNobodyUp) {
  if (raise_descriptor_limit() < 5200) GTEST_SKIP() << "ulimit -n is too low";
  const HelloServer server({"--header_timeout=10m"}, GetParam());
  std::list<RawSocket> slow;
  const std::string_view start = GetParam().tls ? "\x16\x03\x01" : GetParam().http2 ? h2::kMagic : "GET / HT";
  for (int i = 0; i < 5000; ++i) slow.emplace_back(server.port()).send(start);
  EXPECT_EQ(load(server.target_flags(), {"-n200", "-c2"}).status, 0);
  EXPECT_GT(server.metric("hello_connections"), 5000);
}

class Shutdown : public OverProtocols {};
RUN_OVER_ALL_PROTOCOLS(Shutdown);

TEST_P(Shutdown, UnderLoadLosesNoRequest) {
  HelloServer server({"--echo_request_lag=300", "--echo_lag_distribution=uniform", "--drain_timeout=60s"},
                     GetParam());
  HandClient idle(server, GetParam());
  Load running(server.target_flags() +
               Arguments{"-c50", "-d2", GetParam().http2 ? "--in_flight=4" : "--in_flight=1"});
  ASSERT_TRUE(eventually([&] { return server.metric("hello_requests_total") >= 50; }));
  EXPECT_LT(time_of([&] { EXPECT_EQ(server.stop().status, 0); }), 30);
  const LoadRun run = running.wait();
  EXPECT_GE(run["/requests/valid"], 50);
  EXPECT_EQ(run["/requests/failed"], run["/errors/connect"]) << run;
}

TEST_P(Shutdown, EndsAtTheDrainTimeout) {
  HelloServer server({"--drain_timeout=1s"}, GetParam());
  HandClient client(server, GetParam());
  client.socket.send(client.header("GET", "/?lag=600000"));
  ASSERT_TRUE(eventually([&] { return server.metric("hello_requests_total") == 1; }));
  Outcome outcome;
  const double seconds = time_of([&] { outcome = server.stop(SIGINT); });
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("--drain_timeout"));
  EXPECT_GT(seconds, 0.5);
  EXPECT_LT(seconds, 9);
}

}  // namespace
}  // namespace hello::e2e
