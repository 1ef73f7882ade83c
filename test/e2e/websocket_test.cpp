// WebSockets from performance to hello.

#include "support/websocket.hpp"

#include "base/files.hpp"
#include "support/load_run.hpp"

namespace hello::e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class WebSocket : public OverProtocols {};
RUN_OVER_PROTOCOLS(WebSocket, kHttp1, kHttp1Tls);

TEST_P(WebSocket, EveryEchoIsCheckedAndCounted) {
  const HelloServer server({}, GetParam());
  const LoadRun small =
      load(websocket_flags(server), {"-c4", "-t2", "-n1000", "--in_flight=8", "--payload_size=64"});
  EXPECT_EQ(small.status, 0) << small;
  EXPECT_EQ(small["/messages/received"], 1000);
  EXPECT_EQ(small["/connections/opened"], 4);
  EXPECT_EQ(server.metric("hello_websocket_messages_total"), 1000);
  EXPECT_THAT(small.out, AllOf(HasSubstr(as_websocket(server.url("/ws")) + ", WebSocket"), HasSubstr("Mbps"),
                               HasSubstr("64 B sent, 64 B received")));
  // With no URL, the path is hello's.
  const LoadRun large = load(server.target_flags(),
                             {"--workload=websocket", "-c1", "-n3", "--in_flight=3", "--payload_size=6MiB"});
  EXPECT_EQ(large["/requests/valid"], 3) << large;
}

TEST(WebSocketLag, ComesBeforeEachEchoAndFailsAThreshold) {
  const HelloServer server({"--echo_request_lag=40"});
  const Arguments flags = {"-c1", "--in_flight=10", "--rate=100", "-n10", "--threshold=p50<30ms"};
  const LoadRun lagged = load(websocket_flags(server), flags);
  EXPECT_EQ(lagged.status, 1) << lagged;
  EXPECT_EQ(lagged["/requests/valid"], 10);
  EXPECT_GE(lagged["/latency_ms/min"], 39.9);
  EXPECT_EQ(load(websocket_flags(server, "/ws?lag=1500"), {"-c1", "-n1", "-T1s"})["/errors/timeout"], 1);
}

double faults(const HelloServer& server, const std::string& kind) {
  return server.metric("hello_faults_total{kind=\"" + kind + "\"}");
}

TEST(WebSocketFaults, EachMessageFaultIsOneFailureAndSpoilsNoOther) {
  for (const char* type : {"binary", "text"}) {
    const HelloServer server({"--fault=drop:1%,duplicate:2%,reorder:2%,corrupt:2%"});
    const LoadRun loaded = load(websocket_flags(server), {"-c2", "-n1000", "--in_flight=16", "-T3s",
                                                          "--payload_size=16", "--message_type="s + type});
    for (const auto& [kind, cause] : {std::pair{"drop", "missing"},
                                      {"duplicate", "duplicate"},
                                      {"reorder", "out_of_order"},
                                      {"corrupt", "body_mismatch"}}) {
      EXPECT_GT(faults(server, kind), 0);
      EXPECT_EQ(loaded["/errors/"s + cause], faults(server, kind)) << kind << loaded;
    }
    EXPECT_EQ(loaded["/requests/failed"], faults(server, "drop") + faults(server, "duplicate") +
                                              faults(server, "reorder") + faults(server, "corrupt"));
    EXPECT_EQ(loaded["/connections/opened"], 2);
  }
}

TEST(WebSocketFaults, WithOneMessageInFlightEachKindHasItsCause) {
  const HelloServer server(
      {"--fault=drop:4%,stall:4%,reset:4%,truncate:4%,overload:4%,duplicate:4%,reorder:4%,stale:4%"});
  const LoadRun loaded = load(websocket_flags(server), {"-c40", "-n200", "-T2s"});
  double injected = 0;
  for (const auto& [kind, cause] : {std::pair{"drop", "missing"},
                                    {"stall", "timeout"},
                                    {"reset", "reset"},
                                    {"truncate", "truncated"},
                                    {"overload", "closed"},
                                    {"duplicate", "duplicate"}}) {
    EXPECT_GT(faults(server, kind), 0);
    EXPECT_EQ(loaded["/errors/"s + cause], faults(server, kind)) << kind << loaded;
    injected += faults(server, kind);
  }
  EXPECT_EQ(loaded["/requests/failed"], injected);
  EXPECT_EQ(faults(server, "reorder") + faults(server, "stale"), 0);
}

TEST(WebSocketFaults, ADoubledReplyToAFixedMessageIsADuplicate) {
  const HelloServer server({"--fault=duplicate:20%"});
  const LoadRun loaded =
      load(websocket_flags(server), {"-c2", "-n50", "--body=hi", "--expect_body_contains=hi"});
  EXPECT_GT(faults(server, "duplicate"), 0);
  EXPECT_EQ(loaded["/errors/duplicate"], faults(server, "duplicate")) << loaded;
}

TEST(WebSocketRoute, NeedsCredentialsAndAValidHandshake) {
  const TempFolder files;
  const std::string hash = run({"openssl", "passwd", "-6", "sesame"}).out;
  const HelloServer server({"--auth_file=" + files.write("users", "alice:" + hash)});
  const LoadRun anonymous = load(websocket_flags(server), {"-n1"});
  EXPECT_EQ(anonymous.status, 3);
  EXPECT_THAT(anonymous.err, AllOf(HasSubstr("status 401"), HasSubstr("--user")));
  const LoadRun admitted = load(websocket_flags(server), {"-c1", "-n5", "--user=alice:sesame"});
  EXPECT_EQ(admitted["/requests/valid"], 5);
  EXPECT_THAT(admitted.result.dump(), testing::Not(HasSubstr("sesame")));

  Arguments options = {"-u", "alice:sesame"};
  EXPECT_THAT(server.curl("/ws", options).body, HasSubstr("only a WebSocket"));
  options = options + Arguments{"-H", "Upgrade: websocket", "-H", "Connection: Upgrade"};
  const CurlResponse old_version = server.curl("/ws", options + Arguments{"-H", "Sec-WebSocket-Version: 8"});
  EXPECT_EQ(old_version.status, 426);
  EXPECT_THAT(old_version.header, HasSubstr("sec-websocket-version: 13"));
  EXPECT_THAT(server.curl("/ws", options + Arguments{"-H", "Sec-WebSocket-Version: 13"}).body,
              HasSubstr("Sec-WebSocket-Key"));
  EXPECT_EQ(HelloServer({"--noecho"}).curl("/ws").status, 404);
}

TEST(WebSocketRoute, AnswersWhatItHoldsBeforeItStops) {
  HelloServer server({"--echo_request_lag=500"});
  Load running(websocket_flags(server) + Arguments{"-c2", "--in_flight=2", "-n4"});
  ASSERT_TRUE(eventually([&] { return server.metric("hello_websocket_messages_total") == 4; }));
  const Outcome stopped = server.stop();
  EXPECT_EQ(stopped.status, 0);
  EXPECT_THAT(stopped.err, testing::Not(HasSubstr("still busy")));
  EXPECT_EQ(running.wait()["/requests/valid"], 4);
}

TEST(WebSocketFlags, ThatMakeNoSenseAreRefused) {
  const std::string url = "WS://127.0.0.1:1/";
  const std::pair<Arguments, const char*> cases[] = {
      {{url, "--http2"}, "--http2 does not go with a WebSocket"},
      {{url, "--workload=echo"}, "is for --workload=websocket"},
      {{url, "--expect_body_contains=a"}, "the reply to --body"},
      {{url, "--body=a", "--payload_size=1"}, "--payload_size and --body"},
      {{url, "--body=a"}, "say what a reply is"},
      {{url, "--body=\xff", "--ignore_messages=x", "--message_type=text"}, "needs a body in UTF-8"},
      {{url, "--message_type=json"}, "--message_type"},
      {{url, "--ignore_messages=("}, "--ignore_messages"},
      {{url, "-H", "Sec-WebSocket-Extensions: permessage-deflate"}, "no extension is supported"},
      {{"http://127.0.0.1:1/", "--fragment_size=1"}, "it is for --workload=websocket"},
  };
  for (const auto& [flags, cause] : cases) {
    const LoadRun refused = load(flags);
    EXPECT_EQ(refused.status, 2) << refused;
    EXPECT_THAT(refused.err, HasSubstr(cause));
  }
}

TEST(WebSocketResults, AreSweptMergedComparedAndDrawn) {
  const HelloServer server;
  const TempFolder files;
  const auto performance = [](const Arguments& arguments) {
    const Outcome outcome = run(Arguments{performance_program()} + arguments);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.out;
  };
  for (const std::string rank : {"0", "1"})
    performance(websocket_flags(server) +
                Arguments{"-n101", "--shard=" + rank + "/2", "--json=" + files.path(rank)});
  const std::string merged = files.path("merged.json");
  run({performance_program(), "merge", files.path("0"), files.path("1"), "--json=" + merged,
       "--html=" + files.path("page")});
  EXPECT_EQ(nlohmann::json::parse(read_file(merged))["messages"]["received"], 101);
  EXPECT_THAT(read_file(files.path("page")), HasSubstr("WebSocket"));
  EXPECT_THAT(performance({"compare", merged, merged}), HasSubstr("p50"));
  EXPECT_THAT(performance({"study", "--workload=websocket", "--vary=message_type=text,binary", "-n50",
                           "--warmup=0", "--out=" + files.path("study")}),
              HasSubstr("binary"));
}

}  // namespace
}  // namespace hello::e2e
