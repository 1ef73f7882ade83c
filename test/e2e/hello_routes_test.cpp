#include "base/random.hpp"
#include "support/hello_server.hpp"

namespace hello::e2e {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Routes : public OverProtocols {};
RUN_OVER_ALL_PROTOCOLS(Routes);

TEST_P(Routes, GreetsAndEchoes) {
  const HelloServer server({}, GetParam());
  const CurlResponse greeting = server.curl("/");
  EXPECT_EQ(greeting.body, "Hello, world!\n");
  EXPECT_THAT(greeting.header,
              ContainsRegex("date: [a-z]{3}, [0-9]{2} [a-z]{3} 20[0-9]{2} [0-9:]{8} gmt\r\n"));
  for (const std::size_t size : {0, 1, 2000, 70'000, 16 << 20}) {
    const std::string payload = Random(size).bytes(size);
    const CurlResponse echo = server.curl("/echo", {"-X", "PUT"}, payload);
    EXPECT_EQ(echo.status, 200) << echo.curl;
    EXPECT_TRUE(echo.body == payload) << size;
  }
  EXPECT_EQ(server.curl("/", {"-H", "Transfer-Encoding: chunked"}, "in chunks").body, "in chunks");
  EXPECT_EQ(server.metric("hello_requests_total"), 7);
}

TEST_P(Routes, AnEchoNeverRunsAsAPage) {
  const HelloServer server({}, GetParam());
  for (const std::string type : {"text/html", "image/svg+xml", "application/xml", "text/plain, text/html"}) {
    const CurlResponse echo = server.curl("/", {"-H", "Content-Type: " + type}, "<script>1</script>");
    EXPECT_THAT(echo.header, HasSubstr("content-type: application/octet-stream\r\n"));
    EXPECT_THAT(echo.header, HasSubstr("x-content-type-options: nosniff"));
  }
  EXPECT_THAT(server.curl("/<script>").header, HasSubstr("x-content-type-options: nosniff"));
}

TEST_P(Routes, AckAndBytes) {
  const HelloServer server({}, GetParam());
  EXPECT_EQ(server.curl("/ack", {}, "abc").body,
            R"({"bytes":3,"sha256":"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"})");
  const std::string many = server.curl("/bytes/3000000").body;
  EXPECT_EQ(many.size(), 3'000'000U);
  EXPECT_EQ(HelloServer({}, GetParam()).curl("/bytes/100").body, many.substr(0, 100));
  EXPECT_THAT(server.curl("/bytes/77", {"--head"}).header, HasSubstr("content-length: 77\r\n"));
}

TEST_P(Routes, StatusOnRequest) {
  const HelloServer server({}, GetParam());
  const CurlResponse teapot = server.curl("/echo?x=1&status=418", {}, "tea");
  EXPECT_EQ(teapot.status, 418);
  EXPECT_EQ(teapot.body, "tea");
  const CurlResponse empty = server.curl("/echo?status=204", {}, "dropped");
  EXPECT_EQ(empty.status, 204);
  EXPECT_EQ(empty.curl.status, 0);
  EXPECT_THAT(empty.header, Not(HasSubstr("content-length")));
}

TEST_P(Routes, ErrorsNameTheirCauseInOneLine) {
  const HelloServer server({"--max_body_size=1KiB"}, GetParam());
  const auto expect_error = [](const CurlResponse& response, int status, const std::string& cause) {
    EXPECT_EQ(response.status, status) << response.curl;
    EXPECT_THAT(response.body, HasSubstr(cause));
    EXPECT_EQ(response.body.find('\n'), response.body.size() - 1);
  };
  expect_error(server.curl("/nowhere"), 404, "/nowhere");
  expect_error(server.curl("/ack"), 405, "POST");
  EXPECT_THAT(server.curl("/bytes/1", {}, "x").header, HasSubstr("allow: get, head\r\n"));
  expect_error(server.curl("/?lag=%0Asoon"), 400, "?lag");
  expect_error(server.curl("/?status=99"), 400, "200 to 599");
  expect_error(server.curl("/bytes/-1"), 400, "number of bytes");
  EXPECT_EQ(server.curl("/", {}, std::string(1024, 'x')).status, 200);
  expect_error(server.curl("/", {}, std::string(1025, 'x')), 413, "--max_body_size");
  expect_error(server.curl("/", {"-H", "Transfer-Encoding: chunked"}, std::string(1025, 'x')), 413, "1 KiB");
  expect_error(server.curl("/", {"-H", "X: " + std::string(33'000, 'x')}), 431, "32 KiB");
}

TEST_P(Routes, LagAppliesToAllButMonitoring) {
  HelloServer server({"--echo_request_lag=600000"}, GetParam());
  EXPECT_EQ(server.curl("/healthz").body, "ok\n");
  EXPECT_GT(server.metric("process_resident_memory_bytes"), 1e6);
  EXPECT_GE(time_of([&] { EXPECT_EQ(server.curl("/?lag=200.5").status, 200); }), 0.2);
  EXPECT_EQ(server.curl("/", {"--max-time", "0.3"}).status, 0);
  server.stop(SIGKILL);
}

TEST_P(Routes, NoechoRemovesTheTestRoutes) {
  const HelloServer server({"--noecho"}, GetParam());
  for (const char* target : {"/", "/echo", "/ack", "/bytes/1"})
    EXPECT_EQ(server.curl(target).status, 404) << target;
  EXPECT_EQ(server.curl("/healthz?status=500").status, 200);
}

}  // namespace
}  // namespace hello::e2e
