// `--replay` of access logs.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <atomic>

#include "base/files.hpp"
#include "support/importing.hpp"
#include "support/nginx.hpp"

namespace hello::e2e {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::string logged(const std::string& request, int status, int second = 0) {
  return fmt::format("::1 - - [31/Jan/2030:12:00:{:02} +0000] \"{} HTTP/1.1\" {} 5\n", second, request,
                     status);
}

TEST_F(Importing, ALogThatNginxWroteIsSentAgain) {
  REQUIRE_PROGRAM("nginx");
  REQUIRE_PROGRAM("curl");
  const std::string routes =
      R"(location /orders/ { return 200 "order"; } location /old { return 301 /orders/1; }
      location /admin { return 403; } location /broken { return 502; } log_not_found off;)";
  const std::string log = files_.path("access.log");
  Nginx live(kHttp1, routes + fmt::format("access_log {0} combined; access_log {0}.gz combined gzip;", log));
  live.files.write("page", "0123456789");
  const std::string url = live.url_flags("").back();
  for (const Arguments& request : std::initializer_list<Arguments>{{url + "/orders/7?q=\"a\"|b"},
                                                                   {url + "/orders/8"},
                                                                   {"-I", url + "/orders/9"},
                                                                   {url + "/old"},
                                                                   {url + "/lost"},
                                                                   {"-r", "0-1", url + "/page"},
                                                                   {"-H", "If-None-Match: *", url + "/page"},
                                                                   {"-d", "a=1", url + "/orders/"},
                                                                   {url + "/admin"},
                                                                   {url + "/broken"}}) {
    ASSERT_EQ(run(Arguments{"curl", "-s"} + request).status, 0);
  }
  live.stop();

  Nginx copy(kHttp1, routes + fmt::format("access_log {}.again combined;", log));
  copy.files.write("page", "0123456789");
  for (const std::string& file : {log, log + ".gz"}) {
    const LoadRun replay = load(
        copy.url_flags("/"), {"--replay=" + file, "--replay_speed=10", "--threshold=/orders/{id}:p95<20s"});
    EXPECT_EQ(replay.status, 0) << replay;
    EXPECT_EQ(replay["/requests/valid"], 7);
    std::vector<std::string> steps;
    for (const nlohmann::json& step : replay.result.at("steps")) steps.push_back(step.at("name"));
    EXPECT_THAT(steps,
                testing::UnorderedElementsAre("/orders/{id}", "HEAD /orders/{id}", "/old", "/lost", "/page"));
    EXPECT_THAT(replay.result.at("warnings").dump(),
                HasSubstr("Left out 3 of the log's 10 lines: 1 logged as 401 or 403, 1 logged as 5xx, 1 "
                          "neither GET nor HEAD."));
  }
  copy.stop();
  EXPECT_THAT(read_file(log + ".again"), HasSubstr(R"("GET /orders/7?q=\x22a\x22|b HTTP/1.1" 200)"));
}

TEST_F(Importing, AReplayFailsForAnotherStatusAndGoesOnlyToItsServer) {
  const std::string log =
      files_.write("log", logged("GET /gone", 404, 1) + logged("GET http://elsewhere.invalid/a", 200));
  const Arguments flags{server_.url("/shop/"), "--replay=" + log, "--replay_speed=10", "-c1"};
  const LoadRun replay = load(flags);
  EXPECT_EQ(replay.status, 1);
  EXPECT_EQ(replay["/errors/status"], 1);
  EXPECT_THAT(server_.take_requests(),
              ElementsAre(AllOf(HasSubstr("GET /shop/a "), HasSubstr(server_.host_line())),
                          HasSubstr("GET /shop/gone ")));
  EXPECT_EQ(load(flags, {"--expect_status=2xx"}).status, 0);
}

TEST_F(Importing, AReplayReadsAnySeriesOfTextAndGzipAndSaysWhenItStopsShort) {
  files_.write("a", logged("GET /a", 200));
  files_.write("b", logged("GET /b", 200, 9));
  run({"env", "-C", files_.path(), "sh", "-c",
       "{ gzip <a; cat b; gzip <a; gzip <b; head -c 99999 /dev/zero; cat a; } >log"});
  const Arguments flags{server_.url(), "--replay=" + files_.path("log"), "--replay_speed=100", "-c1"};
  const LoadRun whole = load(flags);
  EXPECT_EQ(whole["/requests/valid"], 5);
  EXPECT_THAT(whole.result.at("warnings").dump(), testing::Not(HasSubstr("log")));
  EXPECT_THAT(load(flags, {"-n2"}).result.at("warnings").dump(),
              HasSubstr("All of its 5 requests would take 100"));
}

TEST_F(Importing, AReplayFollowsALoggedRedirectWhenAsked) {
  std::atomic<int> followed = 0;
  const ScriptedServer site([&](RawSocket& socket) {
    for (std::string head; !(head = socket.read_message().header).empty();) {
      const bool is_new = head.starts_with("GET /new ");
      followed += is_new ? 1 : 0;
      socket.send(
          fmt::format("HTTP/1.1 {} X\r\nLocation: /new\r\nContent-Length: 0\r\n\r\n", is_new ? 200 : 302));
    }
  });
  const LoadRun replay = load({site.url(), "--replay=" + files_.write("log", logged("GET /old", 302)),
                               "--replay_speed=10", "-c1", "-L"});
  EXPECT_EQ(followed, 1);
  EXPECT_EQ(replay.status, 0) << replay;
}

TEST_F(Importing, TheRarePathsOfALogShareAStep) {
  std::string log = logged("GET /busy", 200) + logged("GET /busy", 200);
  for (int i = 0; i < 250; ++i) log += logged(fmt::format("GET /p{}", i), 200);
  const LoadRun replay = load(
      {server_.url(), "--replay=" + files_.write("log", log), "-c2", "--threshold=*:p95<20s,/p249:p95<20s"});
  EXPECT_EQ(replay.status, 0) << replay;
  EXPECT_EQ(replay.result.at("steps").size(), 200);
  EXPECT_THAT(replay.result.at("steps").dump(), AllOf(HasSubstr("other paths"), HasSubstr("/p249")));
}

TEST_F(Importing, ALogThatCannotBeSentIsRefused) {
  const auto expect_refused = [&](const std::string& log, const std::string& flag,
                                  const std::string& message) {
    expect_import_refusal({server_.url(), "--replay=" + files_.write("log", log), flag}, message);
  };
  expect_refused("\r\n\r/a?token=hunter2\n", "-c1", "line 3 is not in the common or combined format");
  expect_refused(logged("POST /", 200), "-c1", "no request to send: 1 neither GET nor HEAD");
  expect_refused("\x1f\x8b\x08", "-c1", "damaged or cut short");
  expect_refused(logged("GET /a b", 400) + logged("GET /", 429), "-c1", "2 refused for their form");
  expect_refused(logged("GET /", 200) + R"([01/Jan/2030:12:00:00 +0000] "GET / HTTP/1.1" 200)", "-d1s",
                 "no request between 2030-01-01T12:00:00");
  expect_refused(logged("GET /", 200), "--rate=5", "the file says when each request is due");
  expect_refused(logged("GET /", 200), "--replay_speed=0", "is not a speed");
  expect_refused(logged("GET /a/1", 200), "--threshold=/a/1:p95<1s",
                 "no step '/a/1'; its steps are '/a/{id}'");
  EXPECT_THAT(server_.take_requests(), ElementsAre());
}

}  // namespace
}  // namespace hello::e2e
