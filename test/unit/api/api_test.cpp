#include <gflags/gflags.h>
#include <gmock/gmock.h>

#include <csignal>
#include <fstream>
#include <future>
#include <hello/http_client.hpp>
#include <hello/load.hpp>
#include <hello/server.hpp>
#include <thread>

#include "../temporary_folder.hpp"

// A program may have flags of its own with the names of those that run_load reads.
DEFINE_string(timeout, "the caller's", "");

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

TEST_P(Api, TheServerLoadsStubs) {
  const TemporaryFolder folder;
  Server server(
      {.stubs = folder.write("a.json", R"({"request": {"url": "/a"}, "response": {"body": "stub"}})")});
  HttpClient client(server.url(), options());
  EXPECT_EQ(client.get("/a").body, "stub");
  server.handle("GET", "/a", [](const ReceivedRequest&) { return Response{.body = "handler"}; });
  EXPECT_EQ(client.get("/a").body, "handler");
  EXPECT_THAT([&] { const Server other({.stubs = folder / "none"}); }, fails_with("No such file"));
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
  // NOLINTNEXTLINE(bugprone-command-processor): both paths are the test's own.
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

Handler says(const std::string& text) {
  return [text](const ReceivedRequest& request) {
    Response response{.body = text};
    for (const auto& [name, value] : request.path_parameters)
      response.body.append(" " + name + "=").append(value);
    return response;
  };
}

TEST_P(Api, HandlersAnswerByMethodAndPatternAndTheNewestWins) {
  Server server({.num_threads = 2});
  HttpClient client(server.url(), options());
  EXPECT_EQ(client.get("/users/1").status, 404);
  server.handle("*", "/files/*", says("file"));
  server.handle("get", "/users/{id}", says("user"));
  server.handle("GET", "/users/me", says("me"));
  server.handle("POST", "/", says("root"));
  EXPECT_EQ(client.get("/users/a%2Fb%20c?x=1").body, "user id=a/b c");
  EXPECT_EQ(client.get("/users/me").body, "me");
  EXPECT_EQ(client.send({.method = "HEAD", .target = "/users/me"}).header("Content-Length"), "2");
  EXPECT_EQ(client.post("/files/a/b", "x").body, "file *=a/b");
  EXPECT_EQ(client.post("/", "x").body, "root");
  EXPECT_EQ(client.get("/").body, "Hello, world!\n");
  for (const char* target : {"/users", "/users/", "/users/1/2", "/files"})
    EXPECT_EQ(client.get(target).status, 404) << target;
  EXPECT_EQ(client.post("/users/1", "x").status, 404);

  server.handle("POST", "/", [&](const ReceivedRequest& request) {
    server.handle("POST", "/", says("replaced"));
    return Response{
        201,
        {{"Content-Type", "text/csv"}, {"Content-Length", "1"}, {"X-Was", *request.header("content-type")}},
        request.body + request.query_parameter("a b").value_or("none")};
  });
  const Response created = client.post("/?c&a+b=1+%262", "body ", "text/plain");
  EXPECT_EQ(created.status, 201);
  EXPECT_EQ(created.body, "body 1 &2");
  EXPECT_EQ(created.header("Content-Type"), "text/csv");
  EXPECT_EQ(created.header("X-Was"), "text/plain");
  EXPECT_EQ(client.post("/", "x").body, "replaced");
}

TEST_P(Api, AHandlerThatFailsGivesA500) {
  Server server;
  HttpClient client(server.url(), options());
  for (const auto& [handler, cause] : std::vector<std::pair<Handler, std::string>>{
           {[](const auto&) -> Response { throw std::logic_error("no\nuser"); }, "failed: no\\nuser"},
           {[](const auto&) -> Response { throw 7; }, "the handler failed"},
           {[](const auto&) { return Response{101}; }, "status 101"},
           {[](const auto&) { return Response{200, {{"A", "b\r\nC: d"}}}; }, "control character"},
           {[](const auto&) { return Response{200, {{"A b", "c"}}}; }, "not a header's name"}}) {
    server.handle("GET", "/", handler);
    const Response response = client.get("/");
    EXPECT_EQ(response.status, 500);
    EXPECT_THAT(response.body, HasSubstr(cause));
  }
}

TEST(ApiServer, ChangesLagsAndFaultsAndListsRequests) {
  Server server({.control = true});
  server.handle("*", "/own", says("own"));
  HttpClient client(server.url());
  server.set_fault("warning:1");
  EXPECT_EQ(client.post("/own?a=1", "body").header("Content-Type"), "text/html");
  server.set_fault("");
  server.set_lag(100ms);
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(client.get("/own").body, "own");
  EXPECT_GE(std::chrono::steady_clock::now() - start, 100ms);
  server.set_message_interval(7ms);
  EXPECT_THAT(client.get("/control").body, HasSubstr(R"("message_interval":7)"));

  const std::vector<ReceivedRequest> requests = server.requests();
  ASSERT_EQ(requests.size(), 2U);
  EXPECT_EQ(requests[0].method + requests[0].path + requests[0].query + requests[0].body, "POST/owna=1body");
  EXPECT_EQ(requests[0].header("content-length"), "4");
  EXPECT_EQ(server.request_count(), 2U);
  server.clear_requests();
  EXPECT_TRUE(server.requests().empty());
}

TEST(ApiServer, BadChangesAreNamed) {
  Server server;
  EXPECT_EQ(HttpClient(server.url()).get("/control").status, 404);
  EXPECT_THAT([&] { server.set_fault("rest:1"); }, fails_with("reset"));
  EXPECT_THAT([&] { server.set_lag(-1ms); }, fails_with("from 0 to"));
  EXPECT_THAT([&] { server.set_lag(1ms, "normal"); }, fails_with("lognormal"));
  EXPECT_THAT([&] { server.handle("G T", "/", says("")); }, fails_with("not a method"));
  EXPECT_THAT([&] { server.handle("GET", "/", nullptr); }, fails_with("empty"));
  for (const char* pattern : {"", "users", "/a?b=1", "/*/a", "/a*", "/{}", "/{a}.json", "/{a}/{a}"})
    EXPECT_THAT([&] { server.handle("GET", pattern, says("")); }, fails_with("the pattern")) << pattern;
}

TEST(RunLoad, GivesTheFiguresAndTheVerdict) {
  Server server({.echo_request_lag = 20ms});
  const LoadResult slow =
      run_load({server.url(), {"-n40", "-c4", "--http2", "-H", "A: 1", "--threshold=p50<10ms"}});
  EXPECT_FALSE(slow.passed);
  EXPECT_THAT(slow.verdict, HasSubstr("p50<10ms"));
  EXPECT_EQ(slow.valid, 40U);
  EXPECT_GE(slow.figure("p99"), 19.9);
  EXPECT_EQ(slow.figure("error_rate"), 0);
  EXPECT_THAT(slow.report, HasSubstr("HTTP/2"));
  EXPECT_THAT(slow.json, HasSubstr(R"("verdict")"));
  EXPECT_EQ(server.requests().at(0).header("a"), "1");
  EXPECT_THAT([&] { slow.figure("speed"); }, fails_with("not a figure"));
  EXPECT_THAT([&] { slow.figure("p99", "checkout"); }, fails_with("no step"));

  // No flag of the run before is left over.
  server.set_fault("corrupt:1");
  const LoadResult spoilt = run_load({.flags = {"--target_port", std::to_string(server.port()), "-n10"}});
  EXPECT_FALSE(spoilt.passed);
  EXPECT_EQ(spoilt.errors, (std::map<std::string, std::uint64_t>{{"body_mismatch", 10}}));
  EXPECT_THAT(spoilt.report, HasSubstr("HTTP/1.1"));
  EXPECT_THAT([&] { spoilt.figure("p99"); }, fails_with("no data for p99"));
}

TEST(RunLoad, RunsSideBySideAndLeavesTheCallersFlagsAlone) {
  const Server server;
  const auto send = [&](const char* count) {
    return run_load({server.url(), {"-n", count, "--timeout=60s"}}).valid;
  };
  auto other = std::async(std::launch::async, send, "30");
  EXPECT_EQ(send("50"), 50U);
  EXPECT_EQ(other.get(), 30U);
  EXPECT_EQ(FLAGS_timeout, "the caller's");
}

TEST(RunLoad, OutlivesScriptsThatNeverReturnBesideOneThatDoes) {
  const Server server;
  const TemporaryFolder folder;
  const auto start = [&](const std::string& name, const std::string& text, const std::string& timeout) {
    const LoadOptions options{server.url(), {"-n5", "-c1", "-T" + timeout, "-s", folder.write(name, text)}};
    return std::async(std::launch::async, [options] { return run_load(options); });
  };
  auto sound = start("a.lua", "function request() return wrk.format() end", "60s");
  auto in_init = start("b.lua", "function init() while true do end end", "2s");
  auto in_response = start("c.lua", "function response()\nwhile true do end end", "2s");
  auto in_done = start("d.lua", "function done() while true do end end", "2s");
  try {
    EXPECT_EQ(sound.get().valid, 5U);
  } catch (const Error& error) {
    ASSERT_THAT(error.what(), HasSubstr("LuaJIT"));
    GTEST_SKIP() << error.what();
  }
  EXPECT_THAT([future = in_init.share()] { future.get(); }, fails_with("init() has not returned"));
  EXPECT_THAT(in_response.get().verdict, HasSubstr("c.lua:2: response() has not returned"));
  const LoadResult kept = in_done.get();
  EXPECT_FALSE(kept.passed);
  EXPECT_EQ(kept.valid, 5U);
}

TEST(RunLoad, BadFlagsAreNamed) {
  const Server server;
  for (const auto& [flag, cause] : {std::pair("--rat=5", "did you mean --rate?"),
                                    {"--duration=soon", "--duration"},
                                    {"--http2=maybe", "true or false"},
                                    {"--seed=x", "not a whole number"},
                                    {"--json=result.json", "writes no file"},
                                    {"--help", "for the program"}}) {
    const LoadOptions options{server.url(), {"-n1", flag}};
    EXPECT_THAT([&] { run_load(options); }, fails_with(cause));
  }
}

}  // namespace
}  // namespace hello
