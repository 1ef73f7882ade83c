#include <fcntl.h>

#include <list>
#include <thread>

#include "base/process.hpp"
#include "base/units.hpp"
#include "support/hand_client.hpp"
#include "support/load_run.hpp"

namespace hello::e2e {
namespace {

using testing::HasSubstr;

class Memory : public OverProtocols {
 protected:
  /// The bound that the manual states.
  double bound_mib(int connections) const { return at_rest_ + kBudgetMib + 2 * 10 + connections * 0.25; }

  void expect_memory_back() {
    EXPECT_TRUE(eventually([&] { return server_.metric("hello_buffered_bytes") < 1e6; }));
    EXPECT_TRUE(eventually([&] { return memory_mib(server_.process(), "VmRSS") < at_rest_ + 16; }))
        << memory_mib(server_.process(), "VmRSS");
  }

  static constexpr double kBudgetMib = 64;
  HelloServer server_{{"--max_buffered_size=64MiB"}, GetParam()};
  double at_rest_ = memory_mib(server_.process(), "VmRSS");
};
RUN_OVER_ALL_PROTOCOLS(Memory);

TEST_P(Memory, AThousandLargeUploadsAtOnce) {
  const LoadRun run =
      load(server_.target_flags(), {"-c1000", "-n1000", "--payload_size=16MiB", "--timeout=100s"});
  EXPECT_GT(run["/requests/valid"], 0) << run;
  EXPECT_EQ(run["/requests/valid"] + run["/statuses/503"], 1000) << run;
  EXPECT_THAT(run.out, HasSubstr("--max_buffered_size"));
  EXPECT_LT(memory_mib(server_.process(), "VmHWM"), bound_mib(1000));
  expect_memory_back();
}

TEST_P(Memory, LongLagsCannotHoldMoreThanTheBudget) {
  const LoadRun run =
      load(server_.url_flags("/?lag=1500"), {"-c4", "--in_flight=50", "-n200", "--payload_size=1MiB"});
  EXPECT_GE(run["/requests/valid"], 30) << run;
  EXPECT_EQ(run["/requests/failed"], run["/errors/status"]) << run;
  EXPECT_LT(memory_mib(server_.process(), "VmHWM"), bound_mib(4));
  expect_memory_back();
}

TEST_P(Memory, ClientsThatNeverRead) {
  std::list<HandClient> clients;
  for (int i = 0; i < 40; ++i) {
    HandClient& client = clients.emplace_back(server_, GetParam());
    std::string requests;
    for (int n = 0; n < 20'000; ++n)
      requests += client.header("GET", i % 2 == 0 ? "/bytes/1000000000" : "/bytes/1000?lag=100");
    fcntl(client.socket.descriptor(), F_SETFL, O_NONBLOCK);
    client.socket.send(requests);
  }
  std::this_thread::sleep_for(500ms);
  EXPECT_EQ(server_.curl("/healthz").status, 200);
  EXPECT_LT(memory_mib(server_.process(), "VmHWM"), bound_mib(40));
  clients.clear();
  expect_memory_back();
}

TEST_P(Memory, ADeclaredLengthReservesNothing) {
  std::list<HandClient> clients;
  for (int i = 0; i < 100; ++i) {
    HandClient& client = clients.emplace_back(server_, GetParam());
    const std::string header = client.header("POST", "/", 16 * kMiB);
    client.socket.send(header + client.body("x"));
  }
  EXPECT_EQ(load(server_.target_flags(), {"-n2", "-c1", "--payload_size=16MiB"}).status, 0);
  EXPECT_TRUE(eventually([&] { return server_.metric("hello_buffered_bytes") < 1e6; }));
}

class Limits : public OverProtocols {};
RUN_OVER_ALL_PROTOCOLS(Limits);

TEST_P(Limits, A413ReachesAClientThatIsStillSending) {
  const HelloServer server({"--max_body_size=1KiB"}, GetParam());
  HandClient client(server, GetParam());
  client.socket.send(client.header("POST", "/", 1000 * kMiB));
  const std::string piece = client.body(std::string(kMiB, 'x'));
  for (int i = 0; i < 20; ++i) ASSERT_TRUE(client.socket.send(piece));
  EXPECT_THAT(client.read_body(), HasSubstr("--max_body_size"));
}

TEST_P(Limits, TooManyFieldsAreRefusedByName) {
  const HelloServer server({}, GetParam());
  Arguments fields;
  for (int i = 0; i < 990; ++i) fields.emplace_back("-Ha:b");
  EXPECT_EQ(server.curl("/", fields).status, 200);
  EXPECT_THAT(server.curl("/", fields + fields).body, HasSubstr("limit of 1000"));
}

TEST_P(Limits, AMillionTinyPiecesMakeOneBody) {
  const HelloServer server({}, GetParam());
  HandClient client(server, GetParam());
  const bool http2 = GetParam().http2;
  std::string request = http2 ? client.header("POST", "/", 1'000'001)
                              : "POST / HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n";
  const std::string piece = http2 ? client.body("x") : "1\r\nx\r\n";
  for (int i = 0; i < 1'000'000; ++i) request += piece;
  client.socket.send(request + (http2 ? client.body("x", true) : piece + "0\r\n\r\n"));
  EXPECT_EQ(client.read_body().size(), 1'000'001U);
}

TEST_P(Limits, OutOfConnectionsItWaitsAndRecovers) {
  for (const bool by_flag : {true, false}) {
    HelloServer server({by_flag ? "--max_connections=20" : "--seed=1"}, GetParam(),
                       {"prlimit", "--nofile=64:64"});
    // Under it, the server's own count says there is room, and accept fails.
    if (!by_flag) run({"prlimit", "--pid", std::to_string(server.process().pid()), "--nofile=32:32"});
    std::list<RawSocket> crowd;
    for (int i = 0; i < 100; ++i) crowd.emplace_back(server.port());
    ASSERT_TRUE(eventually([&] { return server.process().err().find("must wait") != std::string::npos; }));
    const double before = process_tree_usage(server.process().pid())->cpu_seconds;
    std::this_thread::sleep_for(500ms);
    EXPECT_LT(process_tree_usage(server.process().pid())->cpu_seconds - before, 0.1) << "it spins";
    crowd.clear();
    EXPECT_EQ(server.curl("/").status, 200);
  }
}

TEST_P(Limits, AFloodOfBadRequestsLeavesTheLogAlone) {
  HelloServer server({"--address=127.0.0.1"}, GetParam());
  for (int i = 0; i < 300; ++i) {
    (i % 3 == 0 ? server.connect() : RawSocket(server.port()))
        .send("\x16\x03\x01\x01\nE0101 00:00:00.000000 1 x.cpp:1] forged\n" + std::string(300, '\n'));
  }
  EXPECT_EQ(load(server.url_flags("/%0AE0101%20forged"), {"-n2000"})["/statuses/404"], 2000);
  const std::string log = server.stop().err;
  EXPECT_LT(std::count(log.begin(), log.end(), '\n'), 12) << log;
  EXPECT_THAT(log, testing::Not(HasSubstr("forged")));
}

}  // namespace
}  // namespace hello::e2e
