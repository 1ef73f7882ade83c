// Users that come and go, and their browsers, in whole runs on the driven clock.

#include <fmt/format.h>

#include "../findings.hpp"
#include "../run_shape.hpp"
#include "../simulated_server.hpp"
#include "../temporary_folder.hpp"
#include "engine/runner.hpp"
#include "judge/verdict.hpp"
#include "planning.hpp"
#include "results/result_json.hpp"
#include "scenario_support.hpp"

namespace hello::load::scenario {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

class Users : public testing::Test {
 protected:
  struct Seen {
    std::string line;  ///< The method, the path, and the cookies and body if there are any.
    TimePoint time;
  };

  stats::Result run(const std::string& members, const RunShape& settings, Duration timeout = 30s) {
    const TemporaryFolder folder;
    const std::string file = folder.write("s.json", R"({"format": 1, )" + members + "}");
    const auto workload = plan_of({"http://site/", "--scenario=" + file,
                                   fmt::format("--shard={}/{}", settings.shard.rank, settings.shard.count)})
                              .workload;
    const auto loop = simulation_.make_loop();
    const RunEnvironment environment{*loop, [this] { return simulation_.make_loop(); }, [] { return false; },
                                     [](std::size_t, const stats::Progress&) { return true; },
                                     [this](const Phases& phases) { start_ = phases.window().start; }};
    // Through JSON, so that every figure is also one that is saved.
    return stats::from_json(stats::to_json(
        run_in(environment, settings, SimulatedServer::target({.timeout = timeout}), *workload)));
  }

  void serve(http::Exchange& exchange) {
    const http::Request& request = exchange.request();
    std::string line = std::string(request.method) + " " + std::string(request.path);
    const std::string_view cookie = request.headers.find("Cookie").value_or("");
    for (const std::string_view part : {cookie, request.body}) {
      if (!part.empty()) line.append(" ").append(part);
    }
    seen_.push_back({line, simulation_.now()});
    exchange.response().delay = lag_ - 2 * simulation_.link().delay;
    route_(request, exchange.response());
    exchange.respond();
  }

  std::vector<std::string> lines() const {
    std::vector<std::string> all;
    all.reserve(seen_.size());
    for (const Seen& each : seen_) all.push_back(each.line);
    return all;
  }

  /// In tenths of a second from the start of the window.
  std::vector<std::int64_t> times_of(std::string_view line) const {
    std::vector<std::int64_t> times;
    for (const Seen& each : seen_) {
      if (each.line == line) times.push_back((each.time - start_) / 100ms);
    }
    return times;
  }

  static bool passes(const stats::Result& result, const char* thresholds = "") {
    return stats::judge(result, stats::parse_thresholds(thresholds)).passed;
  }

  net::Simulation simulation_;
  SimulatedServer server_{simulation_, [this](http::Exchange& exchange) { serve(exchange); }};
  std::function<void(const http::Request&, http::Response&)> route_ = [](const http::Request&,
                                                                         http::Response&) {};
  Duration lag_ = 10ms;
  std::vector<Seen> seen_;
  TimePoint start_;
};

const std::vector<Stage> kAllStay;
const std::string kMe = R"("variables": {"me": {"counter": 0, "per": "user"}}, )";
const std::string kVisit =
    kMe + R"("think": "990ms", "setup": [{"path": "/in/${me}"}], "steps": [{"path": "/a"}, {"path": "/b"}])";

TEST_F(Users, AFixedNumberStartOverOnePauseAndThinkingIsInNoTime) {
  const stats::Result result =
      run(kVisit, {.connections = 10, .threads = 3, .duration = 10s, .residents = kAllStay});
  for (int user = 0; user < 10; ++user) EXPECT_EQ(times_of("GET /in/" + std::to_string(user)).size(), 1U);
  EXPECT_THAT(times_of("GET /in/5"), ElementsAre(4));
  EXPECT_EQ(result.requests.valid, 100U);
  EXPECT_LT(result.latency.max(), 11ms);
  EXPECT_EQ(result.users->started, 10U);
  EXPECT_EQ(result.users->peak, 10U);
  EXPECT_EQ(result.connections.opened, 10U);
  EXPECT_EQ(result.rounds->completed, 40U);
  EXPECT_EQ(figure_of(result, "round").times.max(), 20ms);
  EXPECT_TRUE(passes(result, "round.max<21ms"));
  EXPECT_FALSE(passes(result, "round.max<19ms"));
}

TEST_F(Users, AChangingNumberFollowsItsStages) {
  const auto stages = plan_of({"--user_stages=4s:4,2s:4,2s:0,1s:0,0s:1,1s:1"}).load.residents;
  const stats::Result result = run(kMe + R"("think": "490ms", "steps": [{"path": "/${me}"}])",
                                   {.connections = 4, .threads = 2, .duration = 10s, .residents = stages});
  EXPECT_THAT(times_of("GET /3"), ElementsAre(30, 35, 40, 45, 50, 55, 60));
  EXPECT_THAT(times_of("GET /2"), ElementsAre(20, 25, 30, 35, 40, 45, 50, 55, 60, 65));
  EXPECT_EQ(times_of("GET /0").size(), 18U);
  EXPECT_EQ(result.users->started, 5U);
  EXPECT_EQ(result.users->peak, 4U);
  EXPECT_DOUBLE_EQ(result.seconds, 10);
  EXPECT_TRUE(passes(result));
}

TEST_F(Users, ArrivalsKeepTheirScheduleOverThreadsAndShardsAndLeaveAfterARound) {
  std::uint64_t started = 0;
  for (const std::uint32_t rank : {0U, 1U}) {
    const stats::Result result =
        run(kVisit, {.connections = 100, .threads = 2, .duration = 10s, .shard = {rank, 2}, .user_rate = 5});
    started += result.users->started;
    EXPECT_EQ(result.connections.opened, 25U);
    EXPECT_EQ(result.rounds->completed, 20U);
    EXPECT_EQ(result.users->peak, 6U);
    EXPECT_THAT(times_of("GET /in/" + std::to_string(40 + rank)), ElementsAre(80 + 2 * rank));
    EXPECT_TRUE(passes(result));
  }
  EXPECT_EQ(started, 50U);
  for (int user = 0; user < 50; ++user) EXPECT_EQ(times_of("GET /in/" + std::to_string(user)).size(), 1U);
}

TEST_F(Users, AnArrivalThatFindsNoRoomIsLateAndThenDropped) {
  lag_ = 500ms;
  const stats::Result result =
      run(R"("steps": [{"path": "/"}])", {.connections = 1, .duration = 10s, .user_rate = 10}, 2s);
  EXPECT_EQ(result.users->started + result.users->dropped, 100U);
  EXPECT_EQ(result.users->started, 20U);
  EXPECT_EQ(result.requests.unsent, result.users->dropped);
  EXPECT_GT(result.latency.percentile(50), 1900ms);
  EXPECT_FALSE(passes(result));
}

TEST_F(Users, ArrivalsTakeOneUniqueRowEachAndTheRunEndsByNameWhenNoneIsLeft) {
  const stats::Result result =
      run(R"("variables": {"v": {"list": [1, 2, 3], "order": "unique"}}, "steps": [{"path": "/${v}"}])",
          {.connections = 9, .duration = 10s, .user_rate = 1});
  EXPECT_THAT(lines(), ElementsAre("GET /1", "GET /2", "GET /3"));
  EXPECT_THAT(stats::judge(result, {}).summary(), HasSubstr("'v' ran out of its 3 rows"));
}

TEST_F(Users, ThoseWhoNeverLogInCannotHideAmongTheRequestsOfTheOthers) {
  route_ = [](const http::Request& request, http::Response& response) {
    response.status = request.path == "/in/1" ? 403 : 200;
  };
  const stats::Result result = run(kMe + R"("setup": [{"path": "/in/${me}"}], "steps": [{"path": "/"}])",
                                   {.connections = 2, .duration = 20s, .residents = kAllStay});
  EXPECT_LT(times_of("GET /in/1").size(), 10U);
  EXPECT_LT(result.error_rate(), 0.01);
  EXPECT_EQ(result.users->stuck_in_setup, 1U);
  EXPECT_FALSE(passes(result, "error_rate<1%"));
  EXPECT_TRUE(passes(result, "error_rate<60%"));
}

TEST_F(Users, ThoseWhoNeverLogInCountAlsoIfTheyAreSentAway) {
  route_ = [](const http::Request& request, http::Response& response) {
    response.status = request.path == "/in/1" ? 403 : 200;
  };
  const stats::Result result =
      run(kMe + R"("setup": [{"path": "/in/${me}"}], "steps": [{"path": "/"}])",
          {.connections = 2,
           .duration = 20s,
           .residents = plan_of({"--user_stages=0s:2,18s:2,1s:0,1s:0"}).load.residents});
  EXPECT_EQ(result.users->stuck_in_setup, 1U);
  EXPECT_FALSE(passes(result, "error_rate<1%"));
}

TEST_F(Users, ALimitOnErrorsAlsoBoundsTheRoundsThatAFailureStopped) {
  route_ = [](const http::Request& request, http::Response& response) {
    response.status = request.path.ends_with('0') ? 403 : 200;
  };
  std::string steps = R"({"path": "/a"})";
  for (int i = 0; i < 19; ++i) steps += R"(, {"path": "/a"})";
  const stats::Result result = run(kMe + R"("setup": [{"path": "/in/${me}"}], "steps": [)" + steps + "]",
                                   {.connections = 100, .duration = 10s, .user_rate = 10});
  EXPECT_EQ(result.rounds->stopped_short, 10U);
  EXPECT_EQ(result.rounds->started(), 100U);
  EXPECT_LT(result.error_rate(), 0.01);
  EXPECT_FALSE(passes(result, "error_rate<1%"));
  EXPECT_TRUE(passes(result, "error_rate<1%,failed_rounds<11%"));
  EXPECT_TRUE(passes(result, "failed_rounds<11%"));
  EXPECT_FALSE(passes(result, "failed_rounds<9%"));
}

TEST_F(Users, ARoundThatIsCutOffCanBreakALimitButNotMeetOne) {
  simulation_.at(simulation_.now() + 1s, [this] { lag_ = 2s; });
  const stats::Result result =
      run(R"("steps": [{"path": "/a"}, {"path": "/b"}, {"path": "/c"}, {"path": "/d"}, {"path": "/e"}])",
          {.connections = 1, .duration = 1500ms});
  EXPECT_EQ(result.rounds->unfinished, 1U);
  EXPECT_LT(figure_of(result, "round").times.max(), 1s);
  EXPECT_FALSE(passes(result, "round.max<1s"));
  EXPECT_TRUE(passes(result, "round.p50<1s"));
  EXPECT_FALSE(passes(result, "round.max>1s"));
}

TEST_F(Users, ARoundThatFailsSlowlyBreaksALimitOnItsTime) {
  route_ = [count = 0](const http::Request&, http::Response& response) mutable {
    if (++count == 20) response.delay = 5s;
  };
  const stats::Result result =
      run(R"("steps": [{"path": "/a"}, {"path": "/b"}])", {.connections = 4, .duration = 20s}, 1s);
  EXPECT_TRUE(passes(result, "failed_rounds<1%"));
  EXPECT_FALSE(passes(result, "failed_rounds<1%,round.max<500ms"));
}

TEST_F(Users, ASetupThatIsLongerThanTheTimeoutIsNotStuck) {
  lag_ = 600ms;
  const stats::Result result = run(
      R"("setup": [{"path": "/1"}, {"path": "/2"}, {"path": "/3"}, {"path": "/4"}], "steps": [{"path": "/"}])",
      {.connections = 100, .duration = 4s, .user_rate = 4}, 1s);
  EXPECT_EQ(result.users->stuck_in_setup, 0U);
  EXPECT_TRUE(passes(result));
}

TEST_F(Users, ThoseWhoWaitFarLongerThanTheOthersDidAreStuck) {
  route_ = [this](const http::Request&, http::Response& response) {
    response.body = http::Body(std::string_view(simulation_.now() < start_ + 3s ? "in" : "wait"));
  };
  const stats::Result result =
      run(R"("setup": [{"path": "/", "expect": {"body": "in"}, "retry": {"every": "100ms", "for": "1m"}}],
             "steps": [{"path": "/"}])",
          {.connections = 100, .duration = 6100ms, .user_rate = 4});
  EXPECT_EQ(result.users->stuck_in_setup, 9U);
}

TEST_F(Users, ConnectionsThatAreLostOnTheWayCountAgainstTheRun) {
  route_ = [this](const http::Request& request, http::Response& response) {
    if (simulation_.now() > start_ + 1s && request.path < "/2") response.delay = 1h;
  };
  const stats::Result result =
      run(kMe + R"("steps": [{"path": "/${me}"}])", {.connections = 4, .duration = 3s}, 5s);
  EXPECT_LT(result.error_rate(), 0.01);
  EXPECT_EQ(result.connections.starved, 2U);
  EXPECT_FALSE(passes(result, "error_rate<1%"));
}

TEST_F(Users, PollingTakesNoServerErrorForNotYetUnlessItIsNamed) {
  route_ = [this](const http::Request&, http::Response& response) {
    response.status = seen_.size() % 2 == 0 ? 200 : 503;
  };
  const std::string step = R"("steps": [{"path": "/", "retry": {"every": "10ms", "for": "1s")";
  EXPECT_EQ(run(step + "}}]", {.connections = 1, .count = 10}).requests.failed, 5U);
  EXPECT_TRUE(passes(run(step + R"(, "while_status": [503]}}])", {.connections = 1, .count = 10})));
  const stats::Result never = run(step + R"(, "while_status": [503]}}])", {.connections = 1, .count = 1});
  EXPECT_THAT(stats::judge(never, {}).summary(), HasSubstr("its checks never held"));
}

TEST_F(Users, AServerThatIsDownIsNotStormedAndItsOutageIsSeen) {
  simulation_.at(simulation_.now() + 2s, [this] { simulation_.stop_listening(80); });
  const stats::Result result =
      run(R"("steps": [{"path": "/"}])", {.connections = 50, .duration = 5s, .user_rate = 10});
  EXPECT_EQ(result.users->started, 50U);
  EXPECT_EQ(result.requests.valid + result.errors.at("connect").count, 50U);
  EXPECT_EQ(result.connections.failed, result.requests.failed);
  EXPECT_NEAR(*result.outage_seconds, 3, 0.11);
}

/// `/N` redirects with status N to `/end`, and sets a cookie on the way.
void redirect(const http::Request& request, http::Response& response) {
  if (request.path.ends_with("end")) return;
  response.status = request.path == "/loop" ? 302 : std::stoi(std::string(request.path.substr(1)));
  response.headers.add("Location", request.path == "/loop" ? "/loop" : "dir/end");
  response.headers.add("Set-Cookie", "last=" + std::to_string(response.status));
}

TEST_F(Users, ARedirectIsOneRequestWithTheRightMethodAndTheCookiesOfEveryHop) {
  route_ = redirect;
  const stats::Result result = run(R"("cookies": true, "follow_redirects": true, "steps": [
      {"path": "/302", "body": "b"}, {"path": "/307", "body": "b", "headers": {"Cookie": "own=1"}},
      {"path": "/303", "method": "PUT", "body": "b"}, {"url": "near-the-end"}, {"path": "/301", "expect": {"status": 301}}])",
                                   {.connections = 1, .count = 5});
  EXPECT_THAT(lines(),
              ElementsAre("POST /302 b", "GET /dir/end last=302", "POST /307 own=1; last=302 b",
                          "POST /dir/end own=1; last=307 b", "PUT /303 last=307 b", "GET /dir/end last=303",
                          "GET /dir/near-the-end last=303", "GET /301 last=303"));
  EXPECT_EQ(result.requests.valid, 5U);
  EXPECT_EQ(result.steps[0].latency.max(), 20ms);
  EXPECT_EQ(result.traffic.payload_sent, 3U);
  EXPECT_EQ(result.uploads_cut_short, 0U);
}

TEST_F(Users, AChainOfRedirectsEndsAtTenOrAtTheTimeout) {
  route_ = redirect;
  const std::string loop = R"("follow_redirects": true, "steps": [{"path": "/loop"}])";
  EXPECT_THAT(run(loop, {.connections = 1, .count = 1}).errors.at("redirect").got, HasSubstr("more than 10"));
  EXPECT_EQ(seen_.size(), 11U);
  for (const Duration timeout : {45ms, 50ms})
    EXPECT_EQ(run(loop, {.connections = 2, .count = 6}, timeout).errors.at("timeout").count, 6U);
}

TEST_F(Users, ANewUserOnAnOldConnectionHasNoCookies) {
  route_ = redirect;
  run(R"("cookies": true, "follow_redirects": true, "steps": [{"path": "/302"}])",
      {.connections = 1, .duration = 2s, .user_rate = 1});
  EXPECT_THAT(lines(), ElementsAre("GET /302", "GET /dir/end last=302", "GET /302", "GET /dir/end last=302"));
}

}  // namespace
}  // namespace hello::load::scenario
