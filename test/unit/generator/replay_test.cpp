#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>

#include "../simulated_server.hpp"
#include "../temporary_folder.hpp"
#include "engine/runner.hpp"
#include "planning.hpp"
#include "workloads/replay/access_log.hpp"

namespace hello::load::replay {
namespace {

using namespace std::literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::string summary_of(std::string_view text) {
  const std::optional<LogLine> line = parse_log_line(text);
  return line ? fmt::format("{} {} {} {}", format_rfc3339(line->time), line->method, line->target,
                            line->status)
              : "unreadable";
}

TEST(AccessLog, EachFormatGivesTheSameRequest) {
  for (
      const char* line :
      {R"(::1 - - [31/Jan/2030:13:00:05 +0100] "GET /a?q=\x22\xC3\xA9 HTTP/1.1" 404 5)",
       R"(Jan 31 web nginx[7]: shop:443 [::1] - ann [31/Jan/2030:12:00:05 +0000] "GET /a?q=\"é HTTP/2.0" 404 - "-" "[x]")",
       R"(::1 - - [2030-01-31T12:00:05+00:00] "GET http://elsewhere/a?q=\"é HTTP/1.1" 404 5)",
       R"({"time_local": "31/Jan/2030:12:00:05 +0000", "request": "GET /a?q=\"é HTTP/1.1", "status": "404"})",
       R"({"msec": 1896091205.000, "request_method": "GET", "uri": "/a", "args": "q=\"\xC3\xA9", "status": 404})",
       R"({"time": "2030-01-31 13:00:05 +0100", "method": "GET", "request": "/a", "query": "?q=\"é", "status": 404})",
       R"({"ts": 1896091205000, "request": {"method": "GET", "uri": "/a?q=\"é"}, "status": 404})"}) {
    EXPECT_EQ(summary_of(line), "2030-01-31T12:00:05.000000Z GET /a?q=\"%C3%A9 404") << line;
  }
  EXPECT_THAT(summary_of(R"([31/Jan/2030:12:00:05 +0000] "GET /\x0D\x0AX: 1 HTTP/1.1" 200)"),
              HasSubstr(" /%0D%0AX:%201 200"));
  for (const char* line :
       {"GET /", R"([31/Jan/2030:12:00:05 +0000] "GET / HTT)", R"({"msec": 1896091205, "status": 200})", "{"})
    EXPECT_EQ(summary_of(line), "unreadable") << line;
}

TEST(AccessLog, ADecodedPathIsEncodedAgain) {
  for (const auto& [members, target] : std::initializer_list<std::pair<std::string, std::string>>{
           {R"("uri": "/a?b#c%41", "args": "")", "/a%3Fb%23c%2541"},
           {R"("uri": "/100% \xE9", "args": "x=1%202")", "/100%25%20%E9?x=1%202"},
           {"\"path\": \"/\xe9%\", \"query\": \"?a\"", "/%E9%25?a"},
           {R"("uri": "/100%")", "/100%25"},
           {R"("uri": "/a#b")", "/a%23b"},
           {R"("uri": "/a%20b?c")", "/a%20b?c"},
           {R"("uri": "/a%20b?c", "args": "c")", "/a%20b?c"},
           {R"("request_uri": "/a%20b", "uri": "/a b", "args": "")", "/a%20b"}}) {
    EXPECT_THAT(summary_of(R"({"ts": 1896091205, "method": "GET", "status": 200, )" + members + "}"),
                testing::EndsWith(" " + target + " 200"));
  }
}

TEST(AccessLog, PathsThatDifferOnlyInAnIdHaveOneShape) {
  EXPECT_EQ(shape_of("/v2/orders/7/photos/81.jpg"), "/v2/orders/{id}/photos/{id}.jpg");
  EXPECT_EQ(shape_of("/u/0b9e7c1a-52d4-4c6e-9f3a-7d1e2b4c6a80/"), "/u/{id}/");
  EXPECT_EQ(shape_of("/app.3f9a1c7e.js"), "/app.{id}.js");
  EXPECT_EQ(shape_of("/pay/cus_NffrFeUfNV2Hib"), "/pay/{id}");
  for (const char* path :
       {"/", "/api/1.2/oauth2", "/top-10-hats-of-the-year", "/jquery-3.7.1.js", "/deadbeef"})
    EXPECT_EQ(shape_of(path), path);
}

TEST(AccessLog, IsSortedAcrossItsRunsAndEachSecondIsSpread) {
  RequestList list(/*speed=*/2, /*run_size=*/3);
  for (const int second : {5, 2, 9, 2, 5, 2, 2})
    list.add({WallTime(1s * second), "GET", fmt::format("/{}", list.size()), 200}, 0);
  list.sort();
  std::string targets;
  std::vector<double> times;
  for (std::uint64_t i = 0; i < list.size(); ++i) {
    list.append_target(list.entry(i), targets);
    times.push_back(list.time_of(i));
  }
  EXPECT_EQ(targets, "/1/3/5/6/0/4/2");
  EXPECT_THAT(times, ElementsAre(0, 0.125, 0.25, 0.375, 1.5, 1.75, 3.5));
  EXPECT_EQ(list.seconds(), 4);
}

/// Whole runs on the driven clock, of a log of 200 requests with a silent minute in its middle.
class Replay : public testing::Test {
 protected:
  static Duration due(int number) {
    return number * number % 7 * 1ms + number * 10ms + (number >= 100 ? 60s : 0s);
  }

  Replay() {
    std::string log;
    for (int i = 0; i < 200; ++i)
      log += fmt::format("{{\"msec\": {:.3f}, \"request\": \"GET /n/{} HTTP/1.1\", \"status\": 200}}\n",
                         1.9e9 + to_seconds(due(i)), i);
    folder_.write("log", log);
  }

  stats::Result run(const Arguments& arguments, bool answers = true) {
    const Plan plan = plan_of(Arguments{"--replay=" + folder_ / "log"} + arguments);
    std::vector<http::Exchange*> held;
    server_.on_request = [&](http::Exchange& exchange) {
      arrivals_.emplace(std::stoi(std::string(exchange.request().path.substr(3))), simulation_.now());
      answers ? exchange.respond() : held.push_back(&exchange);
    };
    LoadSettings settings = plan.load;
    plan.workload->begin_run(settings);
    const http::Target target = SimulatedServer::target({.timeout = plan.client.timeout});
    const auto loop = simulation_.make_loop();
    const Group group{settings, target, *plan.workload};
    return run_in({*loop, [this] { return simulation_.make_loop(); }}, plan.run, {&group, 1}).front();
  }

  TemporaryFolder folder_;
  net::Simulation simulation_;
  SimulatedServer server_{simulation_, SimulatedServer::echo()};
  std::multimap<int, TimePoint> arrivals_;
};

TEST_F(Replay, EachRequestLeavesAtItsOwnTimeWhateverTheThreads) {
  const stats::Result result = run({"-t3", "-c5", "--replay_speed=2"});
  EXPECT_EQ(result.requests.valid, 200U);
  EXPECT_TRUE(result.open_loop);
  ASSERT_EQ(result.steps.size(), 1U);
  EXPECT_EQ(result.steps[0].name, "/n/{id}");
  for (const auto& [number, time] : arrivals_)
    EXPECT_NEAR(to_seconds(time - arrivals_.begin()->second), to_seconds(due(number)) / 2, 1e-4) << number;
}

TEST_F(Replay, ShardsSendEachRequestOnce) {
  for (const char* shard : {"--shard=0/3", "--shard=1/3", "--shard=2/3"}) run({"-t2", "-c7", shard});
  ASSERT_EQ(arrivals_.size(), 200U);
  for (int i = 0; i < 200; ++i) EXPECT_EQ(arrivals_.count(i), 1U) << i;
}

TEST_F(Replay, ADurationOrACountEndsItEarlyAndAWarmUpTakesNothingAway) {
  EXPECT_EQ(run({"-d30s"}).requests.valid, 100U);
  EXPECT_EQ(run({"-n7"}).requests.valid, 7U);
  EXPECT_EQ(run({"-n1000"}).requests.valid, 200U);
  arrivals_.clear();
  EXPECT_EQ(run({"--warmup=1s", "-d30s"}).requests.valid, 100U);
  EXPECT_EQ(arrivals_.count(0), 1U);
  EXPECT_EQ(arrivals_.count(199), 1U);
}

TEST_F(Replay, WhatAStalledServerKeepsFromBeingSentIsCounted) {
  const stats::Result result = run({"-c2", "-T1s", "--replay_speed=1000"}, /*answers=*/false);
  EXPECT_EQ(result.requests.valid, 0U);
  EXPECT_GT(result.requests.unsent, 150U);
  EXPECT_EQ(result.requests.started() + result.requests.unsent, 200U);
}

}  // namespace
}  // namespace hello::load::replay
