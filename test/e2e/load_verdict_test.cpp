#include <climits>
#include <thread>

#include "base/random.hpp"
#include "support/load_run.hpp"
#include "support/nginx.hpp"
#include "support/raw_http2.hpp"
#include "support/scripted_server.hpp"

// Servers that could fool a verdict, over real sockets. Times are checked only from below, since a busy
// machine can only add to them. The simulated runs check their exact values.

namespace hello::e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string kEmptyResponse = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";

/// Plays an HTTP/2 server that answers each request with `frames(stream)`.
ScriptedServer::Script answering_http2(const std::function<std::string(std::uint32_t)>& frames) {
  return [frames](RawSocket& socket) {
    socket.read(h2::kMagic.size());
    socket.send(h2::Frame{h2::kSettings}.bytes());
    for (h2::Frame frame; (frame = h2::read_until(socket, h2::kHeaders)).type != h2::kNone;)
      socket.send(frames(frame.stream));
  };
}

TEST(Verdict, SlowFailuresCountInTheLatency) {
  std::atomic<int> requests = 0;
  const ScriptedServer server([&](RawSocket& socket) {
    while (!socket.read_message().header.empty()) {
      const bool fails = ++requests % 25 == 0;
      if (fails) std::this_thread::sleep_for(1s);
      socket.send(fails ? "HTTP/1.1 504 Gateway Timeout\r\nContent-Length: 0\r\n\r\n" : kEmptyResponse);
    }
  });
  const LoadRun run = load({server.url(), "-n200", "-c20", "--threshold=p99<900ms,error_rate<5%"});
  EXPECT_EQ(run.status, 1) << run;
  EXPECT_EQ(run["/error_rate"], 0.04);
  EXPECT_GE(run["/all_latency_ms/p99"], 1000);
  EXPECT_THAT(run.out, AllOf(HasSubstr("missed p99"), Not(HasSubstr("missed error_rate"))));
}

TEST(Verdict, TheWaitForAFirstOpeningCounts) {
  // HTTP/2 is open only once the server has spoken, which this one does for one connection at a time.
  const ScriptedServer server(
      [](RawSocket& socket) {
        socket.read(h2::kMagic.size());
        std::this_thread::sleep_for(20ms);
        socket.send(h2::Frame{h2::kSettings}.bytes());
        const std::uint32_t stream = h2::read_until(socket, h2::kHeaders).stream;
        socket.send(h2::Frame{h2::kGoaway, 0, 0, h2::u32(stream) + h2::u32(0)}.bytes() +
                    h2::response(stream, 200));
        socket.read_to_end();
      },
      ScriptedServer::Serves::kOneAtATime);
  const LoadRun run = load({server.url(), "--http2", "-c50", "-t1", "-d1s", "--threshold=p50<300ms"});
  EXPECT_EQ(run.status, 1) << run;
  EXPECT_EQ(run["/requests/failed"], 0);
  EXPECT_GT(run["/latency_ms/p50"], 450);
  EXPECT_GT(run["/connection_seconds/opening"], 45);
}

TEST(Verdict, AWaitThatBeganInTheWarmUpCounts) {
  const HelloServer server({"--echo_request_lag=2500"});
  const LoadRun run = load(server.target_flags(), {"-c2", "--warmup=1s", "-d1s", "--threshold=max<500ms"});
  EXPECT_EQ(run.status, 1);
  EXPECT_GE(run["/latency_ms/max"], 2500);
}

TEST(Verdict, AnOutageCountsByItsTimeInAClosedLoop) {
  HelloServer server;
  Load running(server.target_flags() + Arguments{"-c4", "-t2", "-d6s", "--threshold=error_rate<10%"});
  ASSERT_TRUE(eventually([&] { return server.metric("hello_requests_total") > 2000; }));
  server.stop(SIGKILL);
  std::this_thread::sleep_for(1500ms);
  const HelloServer restarted({"--port=" + std::to_string(server.port())});
  const LoadRun run = running.wait();
  EXPECT_EQ(run.status, 1) << run;
  EXPECT_GT(run["/outage_seconds"], 1);
  double accounted = 0;
  for (const auto& seconds : run.result["connection_seconds"]) accounted += seconds.get<double>();
  EXPECT_NEAR(accounted, 4 * 6, 1e-3);
}

TEST(Verdict, AHangToTheEndOfTheRunIsAnOutage) {
  for (const char* connections : {"-c1", "-c8"}) {
    HelloServer server;
    Load running(server.target_flags() +
                 Arguments{connections, "-d3s", "-T3s", "--threshold=error_rate<10%"});
    ASSERT_TRUE(eventually([&] { return server.metric("hello_requests_total") > 200; }));
    server.process().signal(SIGSTOP);
    const LoadRun run = running.wait();
    server.process().signal(SIGCONT);
    EXPECT_EQ(run.status, 1) << run;
    EXPECT_GT(run["/outage_seconds"], 0.3);
  }
}

TEST(Verdict, AStepThatIsDownCountsByItsTime) {
  std::atomic<int> served = 0;
  const ScriptedServer server([&](RawSocket& socket) {
    for (std::string header; !(header = socket.read_message().header).empty();) {
      const bool fails = header.starts_with("GET /b") && ++served > 100;
      if (fails) std::this_thread::sleep_for(500ms);
      socket.send(fails ? "HTTP/1.1 504 Gateway Timeout\r\nContent-Length: 0\r\n\r\n" : kEmptyResponse);
    }
  });
  const TempFolder files;
  const std::string scenario = files.write("two.json", R"({"format": 1,
      "setup": [{"name": "log in", "path": "/in"}], "steps": [{"name": "a", "path": "/a"}, {"name": "b", "path": "/b"}]})");
  const LoadRun run =
      load({server.url(), "--scenario=" + scenario, "-c1", "-d3s", "--threshold=*:error_rate<20%"});
  EXPECT_EQ(run.status, 1) << run;
  EXPECT_LT(run["/steps/2/requests/failed"], 10);
  EXPECT_GT(run["/steps/2/failing_seconds"], 0.6);
  EXPECT_EQ(run["/steps/1/failing_seconds"], 0);

  served = INT_MIN;
  const LoadRun warm =
      load({server.url(), "--scenario=" + scenario, "-c1", "-d1s", "--warmup=1s", "--threshold=*:p95<10s"});
  EXPECT_EQ(warm.status, 0) << warm;
  EXPECT_FALSE(warm.warns("step_never_sent"));
}

TEST(Verdict, StepsMixFromTheStartAndOneThatWasNeverSentFails) {
  const HelloServer server;
  const TempFolder files;
  const std::string scenario = "--scenario=" + files.write("three.json", R"({"format": 1, "steps": [
      {"name": "a", "path": "/"}, {"name": "b", "path": "/"}, {"name": "c", "path": "/"}]})");
  const LoadRun paced = load({server.url(), scenario, "-c500", "-t1", "-R100", "-d1500ms"});
  EXPECT_EQ(paced.status, 0) << paced;
  EXPECT_GT(paced["/steps/2/requests/valid"], 10);
  const LoadRun cut = load({server.url(), scenario, "-c1", "-n2"});
  EXPECT_EQ(cut.status, 1) << cut;
  EXPECT_TRUE(cut.warns("step_never_sent"));
}

TEST(Verdict, AGrpcErrorFailsInAHeaderOrATrailer) {
  const TempFolder files;
  const auto expecting = [&](const std::string& code) {
    return "--scenario=" +
           files.write("grpc.json",
                       R"({"format": 1, "steps": [{"path": "/", "expect": {"headers": {"grpc-status": ")" +
                           code + R"("}}}]})");
  };
  for (const std::string code : {"12", "0"}) {
    const auto frame = [](std::uint8_t flags, std::uint32_t stream, const std::string& fields) {
      return h2::Frame{h2::kHeaders, static_cast<std::uint8_t>(h2::kEndHeaders | flags), stream, fields}
          .bytes();
    };
    const std::string status = h2::field(":status", "200");
    const std::string grpc = h2::field("grpc-status", code);
    const std::vector<std::pair<std::string, ScriptedServer::Script>> servers = {
        {"--http2",
         answering_http2([&](std::uint32_t id) { return frame(h2::kEndStream, id, status + grpc); })},
        {"--http2", answering_http2([&](std::uint32_t id) {
           return frame(0, id, status) + frame(h2::kEndStream, id, grpc);
         })},
        {"--nohttp2",
         ScriptedServer::answering(
             "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nGrpc-Status: " + code + "\r\n\r\n")}};
    for (const auto& [version, script] : servers) {
      const ScriptedServer server(script);
      const LoadRun run = load({server.url(), version, "-n3", "-c1"});
      EXPECT_EQ(run.result["errors"].value("grpc_status", 0), code == "0" ? 0 : 3) << run;
      EXPECT_EQ(load({server.url(), version, "-n3", "-c1", expecting("12")}).status, code == "12" ? 0 : 1);
    }
  }
}

TEST(Verdict, AnEarlyAnswerIsValidAndCountsOnlyTheBytesThatArrived) {
  const TempFolder files;
  const std::string body = "--body_file=" + files.write("body", Random(1).bytes(15'000'000));
  for (const bool stays : {true, false}) {
    const ScriptedServer server([stays](RawSocket& socket) {
      if (socket.read_message(false).header.empty()) return;
      socket.send(stays ? kEmptyResponse
                        : "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
      eventually([&] { return socket.ended(); });
    });
    const LoadRun run = load({server.url(), body, "-n3", "-c1", "--timeout=20s"});
    EXPECT_EQ(run.status, 0) << run;
    EXPECT_LE(run["/traffic/payload_sent"], run["/traffic/socket_sent"]);
    EXPECT_TRUE(run.warns("uploads_cut_short"));
    EXPECT_EQ(run["/all_latency_ms/max"], run["/latency_ms/max"]);
    // The waits for the uploads to move again are in the window, but in no latency.
    if (stays) {
      EXPECT_LT(3 * run["/latency_ms/mean"], 1000 * run["/seconds"] - 450);
    }
  }
}

class VerdictOnNginx : public OverProtocols {};
RUN_OVER_ALL_PROTOCOLS(VerdictOnNginx);

TEST_P(VerdictOnNginx, RequestsBehindItsCloseAreResentAndNoneStarves) {
  REQUIRE_PROGRAM("nginx");
  for (const std::string requests : {"1", "10"}) {
    Nginx nginx(GetParam(), "keepalive_requests " + requests + "; location / { return 204; }");
    const LoadRun run = load(nginx.url_flags("/"), {"-n200", "-c2", "--in_flight=16"});
    EXPECT_EQ(run.status, 0) << run;
    EXPECT_GT(run["/requests/resent"], 0);
    EXPECT_EQ(nginx.stop().size(), 200U);
  }
}

TEST(Verdict, ARaceWithAnUnannouncedCloseIsNamedAndResendWinsIt) {
  const ScriptedServer server([](RawSocket& socket) {
    if (socket.read_message().header.empty()) return;
    socket.send(kEmptyResponse);
    socket.read_message();
  });
  const LoadRun plain = load({server.url(), "-n20", "-c1"});
  EXPECT_EQ(plain["/requests/failed"], 10);
  EXPECT_THAT(plain.out, HasSubstr("--resend"));
  const LoadRun resent = load({server.url(), "-n20", "-c1", "--resend"});
  EXPECT_EQ(resent.status, 0) << resent;
  EXPECT_EQ(resent["/requests/resent"], 19);
  EXPECT_EQ(load({server.url(), "-n20", "-c1", "--resend", "-MPOST"})["/requests/failed"], 10);
}

TEST(Verdict, DoesNotDependOnWhichThreadGotTheOnlyConnection) {
  for (const Arguments& shape : std::vector<Arguments>{{"-t1"}, {"-t2"}, {"-t1", "-R8"}, {"-t2", "-R8"}}) {
    std::atomic<bool> taken = false;
    const ScriptedServer server([&](RawSocket& socket) {
      if (taken.exchange(true)) return;
      answering_http2([](std::uint32_t stream) {
        std::this_thread::sleep_for(100ms);
        return h2::response(stream, 200);
      })(socket);
    });
    const LoadRun run = load({server.url(), "--http2", "-c2", "-n20", "--timeout=1500ms"}, shape);
    EXPECT_EQ(run.result["verdict"]["summary"], "1 of 2 connections waited in vain") << run;
  }
}

TEST(Verdict, FailFastEndsOnlyARunThatCanNoLongerPass) {
  const HelloServer server({"--echo_request_lag=20"});
  const Arguments flags{server.url(), "-c2", "--fail_fast"};
  const LoadRun slow = load(flags, {"-d2m", "--threshold=max<10ms"});
  EXPECT_EQ(slow.status, 1) << slow;
  EXPECT_THAT(slow.out, HasSubstr("the run was cut short: max<10ms could no longer be met"));
  EXPECT_THAT(load(flags, {"-d2m", "--expect_status=201"}).out,
              HasSubstr("cut short: a request got no valid response"));
  const LoadRun open = load(flags, {"-d1s", "--threshold=p50<10ms"});
  EXPECT_EQ(open.result["complete"], true) << open;
  EXPECT_EQ(load(flags, {"-d1s", "--threshold=max<1m"}).status, 0);
}

TEST(Verdict, ConnectionsThatAreNeverAnsweredCannotHideInTheErrorRate) {
  std::atomic<int> accepted = 0;
  const ScriptedServer server([&](RawSocket& socket) {
    const bool answers = ++accepted <= 2;
    while (!socket.read_message().header.empty()) {
      if (answers) socket.send(kEmptyResponse);
    }
  });
  const LoadRun run = load({server.url(), "-c20", "-n400", "-T2s", "--threshold=error_rate<85%"});
  EXPECT_EQ(run.status, 1) << run;
  EXPECT_THAT(run.out, HasSubstr("but 18 of 20 connections waited in vain"));
}

TEST(Verdict, APausedGeneratorNamesItselfAndIsNotTimed) {
  const HelloServer server;
  Load running(server.target_flags() + Arguments{"-R500", "-d2s", "-c100"});
  while (running.process().running()) {
    for (const int signal : {SIGSTOP, SIGCONT}) {
      running.process().signal(signal);
      std::this_thread::sleep_for(100ms);
    }
  }
  const LoadRun run = running.wait();
  EXPECT_TRUE(run.warns("generator_paused")) << run;
  EXPECT_THAT(run.out, Not(HasSubstr("the server fell behind")));
  EXPECT_GT(run["/unobserved"], 0.3);
  EXPECT_GT(run["/generator_delay_ms/p90"], 60);
  EXPECT_LT(run["/latency_ms/p90"], run["/generator_delay_ms/p90"] / 2);
}

TEST(Verdict, AUserWhoWasDueInTheGeneratorsPauseIsNotTimedForIt) {
  const HelloServer server({"--echo_request_lag=200"});
  Load running({server.url(), "--user_rate=10", "-d4s"});
  std::this_thread::sleep_for(1s);
  running.process().signal(SIGSTOP);
  std::this_thread::sleep_for(2500ms);
  running.process().signal(SIGCONT);
  const LoadRun run = running.wait();
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_LT(run["/latency_ms/max"], 1500) << run;
}

TEST(Verdict, BytesThatFollowAResponseLateFailUnlessTheyAreAFarewell) {
  for (const std::string late : {"xx", "HTTP/1.1 408 Request Timeout\r\nContent-Length: 0\r\n\r\n"}) {
    const ScriptedServer server([&](RawSocket& socket) {
      if (socket.read_message().header.empty()) return;
      socket.send(kEmptyResponse);
      std::this_thread::sleep_for(100ms);
      socket.send(late);
    });
    const LoadRun run = load({server.url(), "-c1", "-R1", "-n2"});
    EXPECT_EQ(run.status, late == "xx" ? 1 : 0) << run;
    EXPECT_EQ(run.out.find("more bytes than the response declared") != std::string::npos, late == "xx");
  }
}

TEST(Verdict, AnImpossibleRateIsCountedWhole) {
  const HelloServer server;
  const LoadRun run = load(server.target_flags(), {"-R1e8", "-d500ms", "-T500ms", "-c2", "-t2"});
  EXPECT_EQ(run["/requests/started"] + run["/requests/unsent"], 5e7);
}

TEST(Verdict, AFailureSaysWhereAndWhatCame) {
  const TempFolder files;
  const std::string scenario = "--scenario=" + files.write("one.json", R"({"format": 1, "steps": [
      {"name": "basket", "path": "/basket?token=hunter22", "expect": {"body_contains": "shoes"}}]})");
  const std::map<std::string, std::string> hints = {
      {"HTTP/1.1 302 Found\r\nLocation: /login\r\nContent-Length: 0\r\n\r\n", "a redirect to /login"},
      {"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 2\r\n\r\n\x1f\x8b",
       "compressed with gzip"},
      {"HTTP/1.1 200 OK\nContent-Length: 5\n\nshoes", "bare line feed"}};
  for (const auto& [response, hint] : hints) {
    const ScriptedServer server(ScriptedServer::answering(response));
    const LoadRun run = load({server.url(), scenario, "-n1", "-c1"});
    EXPECT_THAT(run.out, AllOf(HasSubstr(hint), HasSubstr(server.url("/basket?token=***")),
                               Not(HasSubstr("hunter22"))));
    EXPECT_EQ(run.result["first_failures"].front()["step"], "basket");
  }
}

TEST(Verdict, ABrokenResponseIsStillAResponse) {
  const HelloServer server({"--fault=truncate:1"});
  const LoadRun run = load(server.target_flags(), {"-n20", "-c2"});
  EXPECT_EQ(run["/connections/never_served"], 0);
  EXPECT_EQ(run["/outage_seconds"], 0);
}

}  // namespace
}  // namespace hello::e2e
