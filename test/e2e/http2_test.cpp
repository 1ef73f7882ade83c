
#include "base/random.hpp"
#include "support/hello_server.hpp"
#include "support/load_run.hpp"
#include "support/raw_http2.hpp"
#include "support/scripted_server.hpp"

// What only HTTP/2 has. All other tests run over it too.

namespace hello::e2e {
namespace {

using h2::Frame;
using testing::HasSubstr;

class Http2Server : public OverProtocols {};
RUN_OVER_PROTOCOLS(Http2Server, kHttp2, kHttp2Tls);

TEST_P(Http2Server, ServesNghttpAndH2load) {
  REQUIRE_PROGRAM("h2load");
  const HelloServer server({}, GetParam());
  const TempFolder files;
  const std::string body = Random(1).bytes(16 << 20);
  // nghttp keeps to the default windows of 64 KiB.
  const Outcome echo = run({"nghttp", "--expect-continue", "-d", files.write("body", body), server.url()});
  EXPECT_TRUE(echo.out == body) << echo.err;
  EXPECT_THAT(run({"h2load", "-n3000", "-c4", "-m100", server.url()}).out,
              HasSubstr("3000 succeeded, 0 failed"));
  EXPECT_THAT(run({"h2load", "--h1", "-n300", "-c4", server.url()}).out,
              HasSubstr("300 succeeded, 0 failed"));
}

TEST_P(Http2Server, ALaggingStreamHoldsUpNoOther) {
  const HelloServer server({}, GetParam());
  RawSocket client = server.connect();
  client.send(h2::preface() + h2::request(1, "GET", "/?lag=600000", true) + h2::request(3, "GET", "/", true));
  EXPECT_EQ(h2::read_until(client, h2::kData).stream, 3U);
}

TEST_P(Http2Server, StreamsPastTheLimitAreRefused) {
  const HelloServer server({}, GetParam());
  RawSocket client = server.connect();
  std::string frames = h2::preface();
  for (std::uint32_t stream = 1; stream <= 257; stream += 2)
    frames += h2::request(stream, "GET", "/?lag=600000", true);
  client.send(frames);
  const Frame refusal = h2::read_until(client, h2::kReset);
  EXPECT_EQ(refusal.stream, 257U);
  EXPECT_EQ(refusal.payload, h2::u32(7));
  EXPECT_EQ(load(server.target_flags(), {"-n2000", "-c1", "--in_flight=500"}).status, 0);
}

TEST_P(Http2Server, CancelledStreamsLeaveNothingBehind) {
  const HelloServer server({}, GetParam());
  RawSocket client = server.connect();
  std::string frames = h2::preface();
  for (std::uint32_t stream = 1; stream < 1000; stream += 2) {
    frames += h2::request(stream, "POST", "/?lag=600000", false) +
              Frame{h2::kData, h2::kEndStream, stream, std::string(16'000, 'x')}.bytes() +
              Frame{h2::kReset, 0, stream, h2::u32(8)}.bytes();
  }
  client.send(frames + h2::request(1001, "GET", "/", true));
  EXPECT_EQ(h2::read_until(client, h2::kData).stream, 1001U);
  EXPECT_LT(server.metric("hello_buffered_bytes"), 1e6);
}

TEST_P(Http2Server, DrainingSendsGoawayAndFinishesTheStreams) {
  HelloServer server({}, GetParam());
  RawSocket client = server.connect();
  client.send(h2::preface() + h2::request(1, "POST", "/", false) +
              Frame{h2::kPing, 0, 0, "12345678"}.bytes());
  h2::read_until(client, h2::kPing);
  server.process().signal(SIGTERM);
  EXPECT_EQ(h2::read_until(client, h2::kGoaway).payload, h2::u32(INT32_MAX) + h2::u32(0));
  EXPECT_EQ(h2::read_until(client, h2::kGoaway).payload, h2::u32(1) + h2::u32(0));
  client.send(Frame{h2::kData, h2::kEndStream, 1, "late"}.bytes());
  EXPECT_EQ(h2::read_until(client, h2::kData).payload, "late");
}

TEST_P(Http2Server, PerformanceAgreesWithNghttpd) {
  REQUIRE_PROGRAM("nghttpd");
  const std::string port = std::to_string(free_port());
  const bool tls = GetParam().tls;
  const Process nghttpd(
      Arguments{"nghttpd", "-a", "127.0.0.1", "--echo-upload", "-m", "4", "--trailer=a: b", "--padding=9",
                port} +
      (tls ? Arguments{certificate("server.key"), certificate("server.pem")} : Arguments{"--no-tls"}));
  ASSERT_TRUE(eventually([&] { return accepts_connections(std::stoi(port)); }));
  const LoadRun run =
      load(protocol_flags(GetParam()), {"--target_port=" + port, tls ? "--tls" : "--notls", "-n100", "-c2",
                                        "--in_flight=16", "--payload_size=300KB"});
  EXPECT_EQ(run.status, 0) << run;
}

/// Sends what `answer` makes of each request's stream.
ScriptedServer::Script http2_script(const std::function<std::string(std::uint32_t)>& answer) {
  return [answer](RawSocket& socket) {
    socket.read(h2::kMagic.size());
    socket.send(Frame{h2::kSettings}.bytes());
    for (Frame frame; (frame = h2::read_until(socket, h2::kHeaders)).type != h2::kNone;)
      socket.send(answer(frame.stream));
  };
}

TEST(Http2Client, UnprocessedRequestsGoAgainAndCountOnce) {
  std::atomic<int> answered = 0;
  const ScriptedServer server(http2_script([&](std::uint32_t stream) {
    if (stream == 3) return Frame{h2::kReset, 0, stream, h2::u32(7)}.bytes();
    if (stream == 11) return Frame{h2::kGoaway, 0, 0, h2::u32(9) + h2::u32(0)}.bytes();
    if (stream > 11) return ""s;
    ++answered;
    return h2::response(stream, 200);
  }));
  const LoadRun run = load({server.url(), "--http2", "-n100", "-c2", "--in_flight=16"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run["/requests/started"], 100);
  EXPECT_EQ(answered, 100);
}

TEST(Http2Client, AServerThatAllowsNoStreamIsNotWaitedForForEver) {
  const ScriptedServer server([](RawSocket& socket) {
    socket.send(Frame{h2::kSettings, 0, 0, "\0\3"s + h2::u32(0)}.bytes());
    socket.read_to_end();
  });
  const LoadRun run = load({server.url(), "--http2", "-n1", "-c1", "--timeout=1s"});
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.err, HasSubstr("allow a stream"));
}

TEST(Http2Client, ResetsAreCountedByCause) {
  const ScriptedServer server(http2_script([](std::uint32_t stream) {
    return Frame{h2::kReset, 0, stream, h2::u32(stream == 1 ? 2 : stream == 3 ? 8 : 11)}.bytes();
  }));
  const LoadRun run = load({server.url(), "--http2", "-n5", "-c1"});
  EXPECT_EQ(run["/errors/reset"], 1);
  EXPECT_EQ(run["/errors/reset_cancel"], 1);
  EXPECT_EQ(run["/errors/reset_enhance_your_calm"], 3);
}

TEST(Http2Client, BrokenServersFailByCause) {
  const std::vector<std::pair<std::function<std::string(std::uint32_t)>, std::string>> cases = {
      {[](std::uint32_t stream) {
         return Frame{h2::kReset, 0, stream, h2::u32(7)}.bytes();
       },
       "closed"},
      {[](std::uint32_t) { return std::string(100, '\xff'); }, "malformed"},
      {[](std::uint32_t stream) {
         return Frame{h2::kHeaders, 5, stream, h2::field("a", "b")}.bytes();
       },
       "malformed"},
      {[](std::uint32_t stream) {
         std::string frames = Frame{h2::kHeaders, 0, stream, h2::field(":status", "200")}.bytes();
         for (int i = 0; i < 40; ++i)
           frames += Frame{h2::kContinuation, 0, stream, h2::field("a", std::string(16'000, 'b'))}.bytes();
         return frames;
       },
       "malformed"},
      {[](std::uint32_t stream) {
         return Frame{h2::kHeaders, 4, stream, h2::field(":status", "200")}.bytes();
       },
       "timeout"},
  };
  for (const auto& [answer, cause] : cases) {
    const ScriptedServer server(http2_script(answer));
    const LoadRun run =
        load({server.url(), "--http2", "-n2", "-c2", cause == "timeout" ? "--timeout=2s" : "--timeout=30s"});
    EXPECT_EQ(run["/errors/" + cause], 2) << run;
  }
}

}  // namespace
}  // namespace hello::e2e
