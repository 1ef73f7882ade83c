// hello's gRPC services, called with curl and with frames made by hand.

#include "base/text.hpp"
#include "support/grpc.hpp"
#include "support/raw_http2.hpp"

namespace hello::e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string grpc_message(const std::string& bytes) {
  return '\0' + h2::u32(static_cast<std::uint32_t>(bytes.size())) + bytes;
}

std::string raw_call(std::uint32_t stream, const std::string& path, const std::string& body,
                     bool ends = true) {
  return h2::request(stream, "POST", path, false, h2::field("content-type", "application/grpc")) +
         h2::Frame{h2::kData, ends ? h2::kEndStream : std::uint8_t{0}, stream, body}.bytes();
}

TEST(GrpcServer, AMalformedRequestEndsItsCallWithTheCause) {
  HelloServer server({}, kHttp2);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "no message"},
      {"\0\0"s, "ends inside its prefix"},
      {grpc_message("\x0a\x01z").substr(0, 7), "ends after 2 B of 3 B"},
      {"\0\xff\xff\xff\xff"s, "ends after 0 B of"},
      {"\x07\0\0\0\0"s, "first byte is 0x07"},
      {grpc_message("") + grpc_message(""), "more bytes after the only message"},
      {grpc_message("\x0a\x7fshort"), "not valid Protocol Buffers"}};
  for (const auto& [body, cause] : cases) {
    const CurlResponse response = server.curl(kGrpcEcho, {"-H", "Content-Type: application/grpc"}, body);
    EXPECT_THAT(response.header, AllOf(HasSubstr("grpc-status: 13"), HasSubstr(to_lower(cause))));
  }
  const auto reflect = [&](const std::string& body) {
    return server.curl(reflection_path("v1"), {"-H", "Content-Type: application/grpc"}, body).header;
  };
  EXPECT_THAT(reflect("\0\0\x10\0\0"s),
              AllOf(HasSubstr("grpc-status: 8"), HasSubstr("over the limit of 16 kib")));
  EXPECT_THAT(reflect("\0\0"s), HasSubstr("ends inside its prefix"));
  EXPECT_EQ(server.curl(kGrpcEcho, {}, grpc_message("")).status, 415);
}

TEST(GrpcServer, AReaderThatStallsCostsBoundedMemoryAndTimesOut) {
  HelloServer server({"--idle_timeout=2s"}, kHttp2);
  RawSocket socket = server.connect();
  // With a window of zero, no message can leave: neither of an endless stream, nor of 8 MB of answers.
  std::string questions;
  for (int i = 0; i < 900; ++i) questions += grpc_message("\x22\x0ahello.Echo");
  socket.send(h2::preface(0) + raw_call(1, kGrpcRepeat, grpc_message("\x0a\x05hello")) +
              raw_call(3, reflection_path("v1"), questions, /*ends=*/false));
  for (int i = 0; i < 20; ++i) socket.send(h2::Frame{h2::kData, 0, 3, questions}.bytes());
  double most = 0;
  EXPECT_TRUE(eventually([&] {
    most = std::max(most, server.metric("hello_buffered_bytes"));
    return server.metric("hello_timeouts_total") > 0;
  }));
  EXPECT_GT(most, 0);
  EXPECT_LT(most, 3 << 20);
}

TEST(GrpcServer, KeepsToTheCallersTimeout) {
  const auto header = [](const HelloServer& server, const std::string& path, const std::string& timeout) {
    return server
        .curl(path, {"-H", "Content-Type: application/grpc", "-H", "grpc-timeout: " + timeout},
              grpc_message(""))
        .header;
  };
  const HelloServer lagging({"--echo_request_lag=1h"}, kHttp2);
  EXPECT_THAT(header(lagging, kGrpcEcho, "20m"), HasSubstr("grpc-status: 4"));
  const HelloServer server({"--message_interval=1h"}, kHttp2);
  EXPECT_THAT(header(server, kGrpcRepeat, "20m"), HasSubstr("grpc-status: 4"));
  EXPECT_THAT(header(server, kGrpcHealth + "Watch", "20m"), HasSubstr("grpc-status: 4"));
  EXPECT_THAT(header(server, kGrpcEcho, "99999999H"), HasSubstr("grpc-status: 0"));
  EXPECT_THAT(header(server, kGrpcEcho, "soon"), HasSubstr("grpc-timeout is 'soon'"));
}

}  // namespace
}  // namespace hello::e2e
