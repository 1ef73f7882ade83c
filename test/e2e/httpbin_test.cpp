#include <nlohmann/json.hpp>
#include <set>

#include "support/hello_server.hpp"

namespace hello::e2e {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

class Httpbin : public OverProtocols {};
RUN_OVER_PROTOCOLS(Httpbin, kHttp1, kHttp2Tls);

TEST_P(Httpbin, AnswersAsHttpbinDoes) {
  REQUIRE_PROGRAM("gunicorn");
  if (run({"/usr/bin/python3", "-c", "import httpbin"}).status != 0)
    GTEST_SKIP() << "python3-httpbin is not installed";
  const HelloServer server({}, GetParam());
  const Arguments tls = {certificate("server.pem"), certificate("server.key"), certificate("ca.pem")};
  const Outcome outcome =
      run(Arguments{"/usr/bin/python3", source_path("test/e2e/compare_httpbin.py"), server.url("")} +
          (GetParam().tls ? tls : Arguments{}));
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr(" requests, 0 differences"));
}

TEST_P(Httpbin, ReflectedTextNeitherRunsAsAPageNorSplitsAHeader) {
  const HelloServer server({}, GetParam());
  const CurlResponse page = server.curl("/response-headers?Content-Type=text/html&X=%3Cscript%3E");
  EXPECT_THAT(page.header, HasSubstr("content-security-policy: sandbox"));
  EXPECT_THAT(page.body, Not(HasSubstr("<")));
  EXPECT_EQ(json::parse(page.body)["X"], "<script>");
  const CurlResponse decoded = server.curl("/base64/PHNjcmlwdD4");
  EXPECT_EQ(decoded.body, "<script>");
  EXPECT_THAT(decoded.header, HasSubstr("content-type: text/plain"));
  EXPECT_THAT(decoded.header, HasSubstr("nosniff"));
  for (const char* target :
       {"/response-headers?a=1&b=%0D%0AEvil:%201", "/response-headers?x%0D%0AEvil=1",
        "/response-headers?content-length=1", "/response-headers?Transfer-Encoding=chunked",
        "/redirect-to?url=/%0AEvil:%201", "/etag/%0D%0AEvil:%201", "/cookies/set?a%0D%0AEvil:=1",
        "/cookies/delete?a%0D%0AEvil:"}) {
    const CurlResponse refused = server.curl(target);
    EXPECT_EQ(refused.status, 400) << target;
    EXPECT_THAT(refused.header, Not(HasSubstr("evil"))) << target;
  }
  EXPECT_THAT(server.curl("/cookies/set/a/%0D%0Ab").header, HasSubstr(R"(set-cookie: a="\015\012b")"));
}

TEST_P(Httpbin, BadInputGetsItsCause) {
  const HelloServer server({"--max_buffered_size=8MiB"}, GetParam());
  const auto expect_error = [](const CurlResponse& response, int status, const std::string& cause) {
    EXPECT_EQ(response.status, status) << response.curl;
    EXPECT_THAT(response.body, HasSubstr(cause));
  };
  expect_error(server.curl("/status/101"), 400, "200 to 999");
  expect_error(server.curl("/delay/soon"), 400, "'soon'");
  expect_error(server.curl("/drip?duration=1e9"), 400, "?duration");
  expect_error(server.curl("/redirect-to"), 400, "?url is missing");
  expect_error(server.curl("/base64/a"), 400, "not base64");
  expect_error(server.curl("/post", {"-H", "Content-Type: multipart/form-data; boundary=b"}, "--b\r\n"), 400,
               "closing boundary");
  std::string form;
  for (int i = 0; i <= 10'000; ++i) form += "a&";
  expect_error(server.curl("/post", {}, form), 400, "10,000");
  const Arguments as_text = {"-H", "Content-Type: text/plain"};
  const std::string letters(1 << 20, 'x');
  EXPECT_TRUE(json::parse(server.curl("/post", as_text, letters).body)["data"] == letters);
  expect_error(server.curl("/post", as_text, std::string(1 << 20, '\x01')), 503, "--max_buffered_size");
}

TEST_P(Httpbin, WaitsAndLagsApply) {
  const HelloServer server({"--echo_request_lag=50"}, GetParam());
  EXPECT_GE(time_of([&] { EXPECT_EQ(server.curl("/delay/0.1").status, 200); }), 0.15);
  EXPECT_GE(time_of([&] { EXPECT_EQ(server.curl("/get?lag=120").status, 200); }), 0.12);
  EXPECT_GE(time_of([&] { EXPECT_EQ(server.curl("/drip?numbytes=4&duration=0.2").body, "****"); }), 0.2);
  EXPECT_EQ(server.curl("/drip?numbytes=3000000&duration=0.05", {"--limit-rate", "20M"}).body.size(),
            3'000'000U);
  EXPECT_THAT(server.curl("/drip?duration=3600", {"--head"}).header, HasSubstr("content-length: 10\r\n"));
}

TEST_P(Httpbin, FaultsApply) {
  const HelloServer overloaded({"--fault=overload:1"}, GetParam());
  for (const char* target : {"/get", "/gzip", "/stream/3", "/drip"}) {
    const CurlResponse response = overloaded.curl(target, {"--compressed"});
    EXPECT_EQ(response.status, 503) << target;
    EXPECT_THAT(response.body, HasSubstr("on purpose")) << target;
  }
  EXPECT_NE(HelloServer({"--fault=truncate:1"}, GetParam()).curl("/stream/3").curl.status, 0);
  EXPECT_EQ(HelloServer({"--noecho"}, GetParam()).curl("/get").status, 404);
}

TEST(HttpbinRoutes, PiecesLeaveAsTheyFallDueAndKeepTheConnection) {
  HelloServer server;
  RawSocket socket = server.connect();
  socket.send(
      "GET /drip?numbytes=3&duration=0.01 HTTP/1.1\r\nHost: a\r\n\r\n"
      "GET /stream-bytes/5?chunk_size=2&seed=1 HTTP/1.1\r\nHost: a\r\n\r\n"
      "GET /drip?numbytes=2&duration=3600 HTTP/1.1\r\nHost: a\r\n\r\n");
  EXPECT_EQ(socket.read_message().body, "***");
  socket.read_through("\r\n\r\n");
  const std::string bytes = server.curl("/stream-bytes/5?seed=1").body;
  const std::string chunks = "2\r\n" + bytes.substr(0, 2) + "\r\n2\r\n" + bytes.substr(2, 2) + "\r\n1\r\n" +
                             bytes.substr(4) + "\r\n0\r\n\r\n";
  EXPECT_EQ(socket.read(chunks.size()), chunks);
  socket.read_through("\r\n\r\n");
  EXPECT_EQ(socket.read(1), "*");
  server.stop(SIGKILL);
}

TEST(HttpbinRoutes, PicksStatusesByWeightAndNeverRepeatsAUuid) {
  const HelloServer server;
  RawSocket socket = server.connect();
  int failures = 0;
  std::set<std::string> uuids = {HelloServer().curl("/uuid").body};
  for (int i = 0; i < 400; ++i) {
    socket.send("GET /status/200:3,500:1 HTTP/1.1\r\nHost: a\r\n\r\nGET /uuid HTTP/1.1\r\nHost: a\r\n\r\n");
    failures += socket.read_message().status == 500 ? 1 : 0;
    uuids.insert(socket.read_message().body);
  }
  EXPECT_NEAR(failures, 100, 40);
  EXPECT_EQ(uuids.size(), 401U);
}

TEST(HttpbinRoutes, GoBeyondTheComparedVersion) {
  const HelloServer server;
  EXPECT_EQ(json::parse(server.curl("/json").body)["slideshow"]["slides"].size(), 2U);
  EXPECT_EQ(
      json::parse(server.curl("/delay/0", {"-H", "Transfer-Encoding: chunked"}, "a=1").body)["form"]["a"],
      "1");
  EXPECT_THAT(server.curl("/status/407").header, HasSubstr("proxy-authenticate: basic"));
  const Arguments uploads = {"-F", "f=1;filename=a", "-F", "f=2;filename=b"};
  EXPECT_EQ(json::parse(server.curl("/post", uploads).body)["files"]["f"], json({"1", "2"}));
  EXPECT_EQ(server.curl("/bearer", {"-u", "ann:pw"}).status, 401);
  EXPECT_EQ(server.curl("/digest-auth/auth/ann/pw?a=1", {"--digest", "-u", "ann:pw"}).status, 200);
  EXPECT_EQ(server.curl("/digest-auth/auth/ann/pw", {"--digest", "-u", "bob:pw"}).status, 401);
}

TEST(HttpbinRoutes, AllowCredentialsOnlyToPagesFromThisMachine) {
  const HelloServer server;
  const auto header_for = [&](const std::string& origin, const char* method) {
    return server.curl("/cookies", {"-H", "Origin: " + origin, "-X", method}).header;
  };
  for (const char* method : {"GET", "OPTIONS"}) {
    for (const std::string origin : {"http://localhost:3000", "https://127.0.0.1", "http://[::1]:80"}) {
      EXPECT_THAT(header_for(origin, method),
                  HasSubstr("allow-origin: " + origin + "\r\naccess-control-allow-credentials: true"));
    }
    for (const char* origin : {"http://other.test", "http://localhost.other.test",
                               "http://127.0.0.1.other.test", "http://192.0.2.1", "null"}) {
      const std::string header = header_for(origin, method);
      EXPECT_THAT(header, HasSubstr("allow-origin: *")) << origin;
      EXPECT_THAT(header, Not(HasSubstr("allow-credentials"))) << origin;
    }
  }
}

TEST(HttpbinRoutes, LetNoOtherSiteReadTheServersCredentials) {
  const HelloServer server({"--tls_client_ca=" + certificate("ca.pem")}, kHttp1Tls);
  const CurlResponse response =
      server.curl("/headers", {"--cert", certificate("client.pem"), "--key", certificate("client.key"), "-H",
                               "Origin: http://other.test"});
  EXPECT_EQ(response.status, 200);
  EXPECT_THAT(response.header, Not(HasSubstr("access-control")));
}

}  // namespace
}  // namespace hello::e2e
