#include <gmock/gmock.h>

#include <csignal>
#include <fstream>
#include <hello/http_client.hpp>
#include <hello/server.hpp>
#include <thread>

#include "../temporary_folder.hpp"

namespace hello {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

auto fails_with(const std::string& text) {
  return ::testing::ThrowsMessage<Error>(HasSubstr(text));
}

class Api : public ::testing::TestWithParam<bool> {
 protected:
  static ClientOptions options() { return {.http2 = GetParam()}; }
};
INSTANTIATE_TEST_SUITE_P(, Api, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "http2" : "http1"; });

TEST_P(Api, ExchangesOverOneConnection) {
  const Server server({.num_threads = 2});
  HttpClient client(server.url(), options());
  const std::string large(3'000'000, 'x');
  EXPECT_EQ(client.post("/", large).body, large);
  EXPECT_EQ(client.post("/", "{}", "application/json").header("content-TYPE"), "application/json");
  EXPECT_EQ(client.get("/?status=418").status, 418);
  EXPECT_EQ(client.send({.method = "HEAD", .target = "/bytes/7"}).header("Content-Length"), "7");
  EXPECT_THAT(client.get("/a b\r\nc#d ").body, HasSubstr("/a%20b%0D%0Ac%23d%20"));
  EXPECT_THAT(client.get("/metrics").body, HasSubstr("hello_connections_total 1\n"));
  EXPECT_EQ(HttpClient(server.url() + "/bytes/", options()).get("/5").body.size(), 5U);
}

TEST_P(Api, FaultsAreErrorsAndTheClientGoesOn) {
  for (const std::string kind : {"reset", "truncate", "stall"}) {
    const Server server({.fault = kind + ":1"});
    ClientOptions impatient = options();
    if (kind == "stall") impatient.timeout = 2s;
    HttpClient client(server.url(), impatient);
    EXPECT_THAT([&] { client.post("/", "body"); }, fails_with("no complete response")) << kind;
    EXPECT_THAT(client.get("/metrics").body, HasSubstr("hello_requests_total 1\n"));
  }
}

TEST_P(Api, TheClientOutlivesAServer) {
  std::optional<Server> server(std::in_place);
  const std::uint16_t port = server->port();
  HttpClient client(server->url(), options());
  EXPECT_EQ(client.get("/").status, 200);
  server.reset();
  server.emplace(ServerOptions{.port = port});
  EXPECT_EQ(client.post("/", "again").body, "again");
  server.reset();
  EXPECT_THAT([&] { client.get("/"); }, fails_with("Connection refused"));
}

TEST_P(Api, AResponseHasALimit) {
  const Server server;
  HttpClient client(server.url(), {.http2 = GetParam(), .max_response_size = 1000});
  EXPECT_THAT([&] { client.get("/bytes/1000000000000"); }, fails_with("over the limit"));
  EXPECT_EQ(client.get("/bytes/1000").body.size(), 1000U);
}

TEST_P(Api, VerifiesCertificates) {
  const TemporaryFolder folder;
  ASSERT_EQ(std::system(("'" HELLO_SOURCE_DIR "/certs/make-certs' '--out=" + folder.path() + "'").c_str()),
            0);
  const Server server({.tls_cert = folder.path() + "/server.pem", .tls_key = folder.path() + "/server.key"});
  EXPECT_THAT([&] { HttpClient(server.url(), options()).get("/"); }, fails_with("verify failed"));
  EXPECT_EQ(
      HttpClient(server.url(), {.http2 = GetParam(), .ca_cert = folder.path() + "/ca.pem"}).get("/").status,
      200);
  EXPECT_EQ(HttpClient(server.url(), {.http2 = GetParam(), .insecure = true}).get("/").status, 200);
}

TEST(EmbeddedServer, LagsAndStores) {
  const TemporaryFolder folder;
  const Server server({.echo_request_lag = 50ms, .sink = "file:" + folder.path() + "/events"});
  const auto start = std::chrono::steady_clock::now();
  const std::string body =
      R"({"ietf-https-notif:notification":{"eventTime":"2024-02-01T12:00:00Z","m:e":{}}})";
  EXPECT_EQ(HttpClient(server.url()).post("/relay-notification", body, "application/json").status, 204);
  EXPECT_GE(std::chrono::steady_clock::now() - start, 50ms);
  std::string record;
  std::getline(std::ifstream(folder.path() + "/events"), record);
  EXPECT_THAT(record, HasSubstr(body));
}

TEST(EmbeddedServer, LeavesSignalsToItsHost) {
  const Server server({.num_threads = 2});
  EXPECT_EQ(HttpClient(server.url()).get("/").status, 200);
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  kill(getpid(), SIGUSR1);
  std::this_thread::sleep_for(50ms);
  EXPECT_EQ(sigwaitinfo(&set, nullptr), SIGUSR1);
}

TEST(ApiMistakes, NameTheCause) {
  const Server server;
  EXPECT_THAT([&] { Server({.port = server.port()}); }, fails_with("already in use"));
  EXPECT_THAT([] { Server({.num_threads = 0}); }, fails_with("num_threads"));
  EXPECT_THAT([] { Server({.echo_request_lag = -1ms}); }, fails_with("echo_request_lag"));
  EXPECT_THAT([] { Server({.fault = "corupt:1"}); }, fails_with("corrupt"));
  EXPECT_THAT([] { Server({.tls_cert = "a.pem"}); }, fails_with("tls_key"));
  EXPECT_THAT([] { HttpClient("ftp://localhost"); }, fails_with("http://"));
  EXPECT_THAT([&] { HttpClient(server.url() + "?a"); }, fails_with("query"));
  EXPECT_THAT([&] { HttpClient(server.url(), {.timeout = 0s}); }, fails_with("timeout"));

  HttpClient client(server.url(), {.timeout = std::chrono::milliseconds::max()});
  EXPECT_THAT([&] { client.send({.method = "GET /"}); }, fails_with("not a method"));
  EXPECT_THAT([&] { client.send({.headers = {{"A", "b\r\nC: d"}}}); }, fails_with("line break"));
  EXPECT_THAT([&] { client.send({.headers = {{"A\r\nB", "c"}}}); }, fails_with("name"));
  EXPECT_THAT([&] { client.send({.headers = {{"content-length", "1"}}}); }, fails_with("framing"));
  EXPECT_THAT(client.get("/metrics").body, HasSubstr("hello_requests_total 0\n"));
}

}  // namespace
}  // namespace hello
