#include "support/hello_server.hpp"
#include "support/load_run.hpp"
#include "support/scripted_server.hpp"

// Servers that are unusual but right, and servers that are broken.

namespace hello::e2e {
namespace {

const std::string kHelloResponse = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello";

/// Answers one request and closes.
ScriptedServer::Script once(const std::string& response) {
  return [response](RawSocket& socket) {
    if (!socket.read_message().header.empty()) socket.send(response);
  };
}

/// Answers with `start`, then with `part` until the client leaves.
ScriptedServer::Script endless(const std::string& start, const std::string& part) {
  return [=](RawSocket& socket) {
    if (socket.read_message().header.empty()) return;
    std::string block;
    while (block.size() < 60'000) block += part;
    for (socket.send(start); socket.send(block);) continue;
  };
}

TEST(LegalResponses, AreReadOnAKeptConnection) {
  for (
      const std::string& response : {
          "HTTP/1.1 200\r\nContent-Length: 5\r\n\r\nhello"s,
          "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + kHelloResponse,
          "HTTP/1.1 200 OK\r\ntransfer-encoding: Chunked\r\n\r\n2;x=y\r\nhe\r\n3\r\nllo\r\n0\r\nConnection: close\r\n\r\n"s,
          "HTTP/1.0 200 OK\r\nConnection: keep-alive\r\nA: b\r\n c\r\nContent-Length: 5\r\n\r\nhello"s,
          "HTTP/1.1 200 OK\r\nSet-Cookie: " + std::string(100'000, 'x') +
              "\r\nContent-Length: 5\r\n\r\nhello",
          kHelloResponse + "\r\n",
      }) {
    const ScriptedServer server(ScriptedServer::answering(response));
    const LoadRun run = load({server.url(), "-n9", "-c1", "--in_flight=2", "--expect_body_contains=hello"});
    EXPECT_EQ(run.status, 0) << run;
    EXPECT_EQ(server.connections(), 1) << response.substr(0, 80);
  }
}

TEST(LegalResponses, MayHaveALengthButNoBody) {
  const ScriptedServer server(
      ScriptedServer::answering("HTTP/1.1 304 Not Modified\r\nContent-Length: 5\r\n\r\n"));
  EXPECT_EQ(load({server.url(), "-n5", "-c1", "--expect_status=304"}).status, 0);
}

TEST(LegalResponses, MayEndWithTheConnection) {
  const ScriptedServer server(once("HTTP/1.1 200 OK\r\n\r\nhello"));
  EXPECT_EQ(load({server.url(), "-n20", "-c2", "--expect_body_contains=hello"})["/requests/valid"], 20);
}

TEST(LegalResponses, MayEndWithATlsConnectionThatSendsNoCloseNotify) {
  REQUIRE_PROGRAM("python3");
  const TempFolder folder;
  const std::string pem = folder.path("server.pem");
  ASSERT_EQ(run({"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=a", "-keyout", pem,
                 "-out", pem})
                .status,
            0);
  Process server({"python3", "-c", R"(
import socket, ssl, sys
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(sys.argv[1])
listener = context.wrap_socket(socket.create_server(("127.0.0.1", 0)), server_side=True)
print(listener.getsockname()[1], end=";", flush=True)
while True:
    with listener.accept()[0] as peer:
        length = b"Content-Length: 9\r\n" if b"/cut" in peer.recv(9999) else b""
        peer.sendall(b"HTTP/1.0 200 OK\r\n" + length + b"\r\nwhole")
)",
                  pem});
  eventually([&] { return server.out().ends_with(';'); });
  const std::string url = "https://127.0.0.1:" + std::to_string(std::stoi(server.out()));
  const Arguments flags{"--insecure", "-n1", "-c1", "--expect_body_contains=whole"};
  EXPECT_EQ(load({url + "/all"}, flags)["/requests/valid"], 1);
  EXPECT_EQ(load({url + "/cut"}, flags)["/errors/truncated"], 1);
}

TEST(LegalResponses, OfAnySizeNeedLittleMemory) {
  const HelloServer server;
  const double small = load({server.url("/bytes/1"), "-n1"})["/generator/peak_memory_bytes"];
  const LoadRun run = load({server.url("/bytes/2000000000"), "-n1", "--timeout=100s"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_LT(run["/generator/peak_memory_bytes"], small + 20e6);
}

TEST(OddServers, OneThatClosesIdleConnectionsIsNoFailure) {
  const ScriptedServer server(once(kHelloResponse));
  const LoadRun run = load({server.url(), "-n4", "-c1", "--rate=2"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_GE(server.connections(), 4);
}

TEST(OddServers, OneThatClosesUnannouncedAfterEachAnswerIsNoFailure) {
  std::atomic<int> seen = 0;
  const ScriptedServer server([&](RawSocket& socket) {
    if (socket.read_message().header.empty()) return;
    ++seen;
    socket.cork();
    socket.send(kHelloResponse);
  });
  const LoadRun run = load({server.url(), "-n50", "-c2"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(seen, 50);
}

TEST(OddServers, OneThatTakesOneConnectionAtATime) {
  const ScriptedServer server(once("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"),
                              ScriptedServer::Serves::kOneAtATime);
  for (const char* count : {"-n5", "-n200"}) {
    const LoadRun run = load({server.url(), count, "-c20", "-t2", "--timeout=20s"});
    EXPECT_EQ(run.status, 0) << run;
  }
}

TEST(OddServers, AtAFixedRateAConnectionForEachRequestOpensWhenItIsDue) {
  const HelloServer server;
  const LoadRun run = load(server.target_flags(), {"-n30", "-c4", "--rate=100", "--nokeep_alive"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run["/connections/opened"], 4 + 30) << "the first four only show that the server is there";
}

TEST(OddServers, TheRunStartsWhenConnectingStalls) {
  const HelloServer server({"--max_connections=2"}, kHttp1Tls);
  const LoadRun run = load(server.target_flags(), {"-n50", "-c10"});
  EXPECT_EQ(run["/requests/valid"], 50);
  EXPECT_THAT(run.out, testing::StartsWith("FAILED: 8 of 10 connections waited in vain"));
}

TEST(BrokenServers, FailByCause) {
  const std::map<std::string, std::string> causes = {
      {"SSH-2.0-OpenSSH\r\n", "malformed"},
      {"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab", "malformed"},
      {"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n", "malformed"},
      {kHelloResponse + kHelloResponse, "malformed"},
      {"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n", "truncated"},
      {"HTTP/1.1 200 OK\r\nContent-Le", "truncated"},
      {"", "closed"},
  };
  for (const auto& [response, cause] : causes) {
    const ScriptedServer server(once(response));
    const LoadRun run = load({server.url(), "-n6", "-c2"});
    EXPECT_EQ(run["/errors/" + cause], 6) << response << run;
    EXPECT_EQ(run["/request_rate"], 0);
    EXPECT_TRUE(run.result["latency_ms"]["p50"].is_null());
  }
}

TEST(BrokenServers, EndlessOnesEndOnTimeInLittleMemory) {
  const ScriptedServer sane(once(kHelloResponse));
  const double usual = load({sane.url(), "-n1"})["/generator/peak_memory_bytes"];
  const std::string chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
  for (const auto& [start, part, cause] :
       std::vector<std::array<std::string, 3>>{{"HTTP/1.1 200 OK\r\n", "A: b\r\n", "malformed"},
                                               {chunked + "1", "1", "malformed"},
                                               {chunked + "0\r\n", "A: b\r\n", "malformed"},
                                               {"", "HTTP/1.1 100 Continue\r\n\r\n", "timeout"},
                                               {"", "\r\n", "timeout"},
                                               {chunked, "1\r\nx\r\n", "timeout"},
                                               {"HTTP/1.1 200 OK\r\n\r\n", "x", "timeout"}}) {
    const ScriptedServer server(endless(start, part));
    const LoadRun run =
        load({server.url(), "-n2", "-c2", cause == "timeout" ? "--timeout=500ms" : "--timeout=30s",
              "--expect_body_contains=z"});
    EXPECT_EQ(run["/errors/" + cause], 2) << start << part << run;
    EXPECT_LT(run["/generator/peak_memory_bytes"], usual + 30e6);
  }
}

TEST(BrokenServers, OneThatDropsEveryConnectionIsNotHammeredForEver) {
  const ScriptedServer server([](RawSocket&) {});
  const LoadRun run = load({server.url(), "-n5", "-c1", "--timeout=5s"});
  EXPECT_EQ(run["/requests/failed"], 5) << run;
}

class DyingServer : public OverProtocols {};
RUN_OVER_ALL_PROTOCOLS(DyingServer);

TEST_P(DyingServer, RefusalsAreNotThroughput) {
  for (const Arguments& pace :
       std::vector<Arguments>{{"-d3"}, {"-d3", "--rate=500"}, {"-n100000000", "--timeout=1s"}}) {
    HelloServer server({"--echo_request_lag=10"}, GetParam());
    Load running(server.target_flags() + Arguments{"-c8", "-t2"} + pace);
    ASSERT_TRUE(eventually([&] { return server.metric("hello_requests_total") > 8; }));
    server.process().signal(SIGKILL);
    server.stop(SIGKILL);
    LoadRun run;
    EXPECT_LT(time_of([&] { run = running.wait(); }), 20);
    EXPECT_EQ(run.status, 1) << run;
    EXPECT_GT(run["/errors/connect"], 0) << run;
    EXPECT_LE(run["/request_rate"] * run["/seconds"], run["/requests/valid"] + 0.5);
    if (pace.back() == "--rate=500") {
      EXPECT_EQ(run["/requests/started"] + run["/requests/unsent"], 1500);
    }
  }
}

}  // namespace
}  // namespace hello::e2e
