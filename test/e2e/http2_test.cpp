
#include "base/random.hpp"
#include "support/hello_server.hpp"
#include "support/load_run.hpp"
#include "support/raw_http2.hpp"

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

TEST_P(Http2Server, AStreamPastTheLimitCostsNoOtherOnceTheLimitIsAcknowledged) {
  const HelloServer server({}, GetParam());
  RawSocket client = server.connect();
  client.send(h2::preface());
  EXPECT_THAT(h2::read_until(client, h2::kSettings).payload, testing::StartsWith("\0\3"s + h2::u32(128)));
  std::string frames = Frame{h2::kSettings, h2::kAck}.bytes();
  for (std::uint32_t stream = 1; stream <= 257; stream += 2)
    frames += h2::request(stream, "POST", "/", false);
  client.send(frames);
  const Frame refusal = h2::read_until(client, h2::kReset);
  EXPECT_EQ(refusal.stream, 257U);
  EXPECT_EQ(refusal.payload, h2::u32(7));
  // The refused stream's body comes too, as if it had crossed the refusal.
  for (std::uint32_t stream = 1; stream <= 257; stream += 2)
    client.send(Frame{h2::kData, h2::kEndStream, stream, "kept"}.bytes());
  for (int i = 0; i < 128; ++i) ASSERT_EQ(h2::read_until(client, h2::kData).payload, "kept");
  client.send(h2::request(259, "GET", "/", true));
  EXPECT_EQ(h2::read_until(client, h2::kData).stream, 259U);
}

TEST_P(Http2Server, AFrameOnAClosedStreamIsAnError) {
  const HelloServer server({}, GetParam());
  const std::string ended = h2::request(1, "GET", "/", true);
  const std::string reset = h2::request(1, "POST", "/", false) + Frame{h2::kReset, 0, 1, h2::u32(8)}.bytes();
  const std::string data = Frame{h2::kData, 0, 1, "late"}.bytes();
  for (const auto& [before, late, code] : {std::tuple(ended, data, 5U),
                                           {ended, ended, 5U},
                                           {reset, data, 5U},
                                           {reset, ended, 5U},
                                           {h2::request(3, "GET", "/", true), ended, 1U}}) {
    RawSocket client = server.connect();
    client.send(h2::preface() + before + Frame{h2::kPing, 0, 0, "12345678"}.bytes() + late.substr(0, 4));
    h2::read_until(client, h2::kPing);
    client.send(late.substr(4));
    EXPECT_THAT(h2::read_until(client, h2::kGoaway).payload, testing::EndsWith(h2::u32(code)));
  }
}

TEST(Http2Streams, OneThatStallsEndsAloneWhileOthersMove) {
  const HelloServer server({"--idle_timeout=2s"}, kHttp2);
  RawSocket client = server.connect();
  // Stream 1 keeps uploading, 3 stalls in its body, and 5 never gets the window for its response.
  client.send(h2::preface(1000) + h2::request(1, "POST", "/ack", false) + h2::request(3, "POST", "/", false) +
              h2::request(5, "GET", "/bytes/5000", true));
  std::map<std::uint32_t, std::string> resets;
  std::map<std::uint32_t, std::string> bodies;
  EXPECT_TRUE(eventually([&] {
    client.send(Frame{h2::kData, 0, 1, std::string(500, 'x')}.bytes() +
                Frame{h2::kPing, 0, 0, "12345678"}.bytes());
    Frame frame;
    while ((frame = h2::read_frame(client)).type != h2::kPing && frame.type != h2::kNone) {
      if (frame.type == h2::kReset) resets[frame.stream] = frame.payload;
      if (frame.type == h2::kData) bodies[frame.stream] += frame.payload;
    }
    return resets.size() == 2 || frame.type == h2::kNone;
  }));
  EXPECT_EQ(resets, (std::map<std::uint32_t, std::string>{{3, h2::u32(0)}, {5, h2::u32(8)}}));
  EXPECT_THAT(bodies[3], HasSubstr("--idle_timeout"));
  client.send(Frame{h2::kData, h2::kEndStream, 1}.bytes());
  EXPECT_THAT(h2::read_until(client, h2::kData).payload, HasSubstr("sha256"));
  EXPECT_EQ(server.metric("hello_timeouts_total"), 2);
}

TEST(Http2Streams, AnEndlessDownloadNeitherSheltersNorStarvesAnUpload) {
  const HelloServer server({"--idle_timeout=2s"}, kHttp2);
  RawSocket client = server.connect();
  client.send(h2::preface() + h2::request(1, "GET", "/bytes/100000000000", true) +
              h2::request(3, "POST", "/", false));
  const auto next_body_of = [&](std::uint32_t stream) {
    Frame frame;
    eventually([&] {
      for (int i = 0; i < 20 && frame.stream != stream; ++i) frame = h2::read_until(client, h2::kData);
      return frame.stream == stream || frame.type == h2::kNone;
    });
    return frame.stream == stream ? frame.payload : "";
  };
  EXPECT_THAT(next_body_of(3), HasSubstr("--idle_timeout"));
  client.send(h2::request(5, "POST", "/", false) + Frame{h2::kData, h2::kEndStream, 5, "read"}.bytes());
  EXPECT_EQ(next_body_of(5), "read");
}

TEST(Http2Streams, HeadersAndTrailersHaveTheLimitsOfHttp1) {
  const HelloServer server({}, kHttp2);
  RawSocket client = server.connect();
  client.send(h2::preface());
  const std::string start = h2::request(1, "GET", "/", true).substr(9);
  const std::size_t room = 32'768 - "GET / HTTP/1.1\r\nhost: x\r\na: \r\n\r\n"s.size();
  std::uint32_t stream = 1;
  for (const auto& [fields, answer] : {std::pair(h2::padding_fields(1, room), "Hello"),
                                       {h2::padding_fields(1, room + 1), "over the limit of 32"},
                                       {h2::padding_fields(10, 30'000), "over the limit of 32"},
                                       {h2::padding_fields(999, 20), "Hello"},
                                       {h2::padding_fields(1000, 20), "more fields than"}}) {
    client.send(h2::field_block(stream += 2, start + fields));
    EXPECT_THAT(h2::read_until(client, h2::kData).payload, HasSubstr(answer)) << fields.size();
  }
  client.send(h2::request(101, "POST", "/", false) + h2::field_block(101, h2::padding_fields(2, 20'000)));
  EXPECT_THAT(h2::read_until(client, h2::kData).payload, HasSubstr("trailers are over the limit"));
  EXPECT_EQ(server.curl("/" + std::string(40'000, 'x')).status, 414);

  // It is the server that refuses a long header, and the generator reports its answer.
  const std::string header = "X-Long: " + std::string(40'000, 'x');
  EXPECT_EQ(load(server.url_flags("/"), {"-n2", "-c1", "-H", header, "-H", header})["/statuses/431"], 2);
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

}  // namespace
}  // namespace hello::e2e
