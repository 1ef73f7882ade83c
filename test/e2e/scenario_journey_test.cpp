#include <mutex>

#include "base/files.hpp"
#include "support/hello_server.hpp"
#include "support/load_run.hpp"
#include "support/scripted_server.hpp"

namespace hello::e2e {
namespace {

using namespace std::literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Clock = std::chrono::steady_clock;

/// A site that logs each request's target, and answers 200 with what `page` makes of it.
class Journey : public testing::Test {
 protected:
  LoadRun play(const std::string& members, const Arguments& flags) {
    return load({site_.url(), scenario(members)}, flags);
  }
  std::string scenario(const std::string& members) {
    return "--scenario=" + files_.write("s.json", R"({"format": 1, )" + members + "}");
  }
  void write_accounts(int count) {
    std::string text = "\xef\xbb\xbfName;Password\r\n";
    for (int i = 0; i < count; ++i) text += "u" + std::to_string(i) + ";\"walrus;violet\"\r\n;\r\n";
    files_.write("users.csv", text);
  }
  std::vector<std::string> log(const std::string& prefix = "/") {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> targets;
    std::ranges::copy_if(log_, std::back_inserter(targets),
                         [&](const auto& target) { return target.starts_with(prefix); });
    return targets;
  }
  std::size_t distinct(const std::string& prefix) {
    const std::vector<std::string> targets = log(prefix);
    return std::set(targets.begin(), targets.end()).size();
  }

  std::function<std::string(const std::string& target)> page = [](const std::string& target) {
    return target;
  };
  TempFolder files_;
  std::mutex mutex_;
  std::vector<std::string> log_;
  ScriptedServer site_{[this](RawSocket& socket) {
    for (std::string head; (head = socket.read_through("\r\n\r\n")).starts_with("GET ");) {
      std::unique_lock lock(mutex_);
      const std::string body = page(log_.emplace_back(head.substr(4, head.find(' ', 4) - 4)));
      lock.unlock();
      socket.send("HTTP/1.1 200 OK\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body);
    }
  }};
};

const std::string kLogIn = R"j("variables": {"a": {"csv": "users.csv", "order": "unique", "per": "user"}},
    "setup": [{"path": "/in/${a.name}", "capture": {"me": {"regex": "/in/(\\w+)"}}}],
    "steps": [{"path": "/page/${me}", "expect": {"body": "/page/${a.name}"}, "think": "1ms"}])j";

const std::string kEachRowOnce = R"("variables": {"a": {"csv": "users.csv", "order": "unique"}},
    "steps": [{"path": "/${a.name}"}])";

TEST_F(Journey, EachAccountLogsInOnceAcrossThreadsAndShards) {
  write_accounts(8);
  for (const char* shard : {"--shard=0/2", "--shard=1/2"}) {
    const LoadRun run = play(kLogIn, {"-c8", "--num_threads=2", "--duration=2s", shard});
    EXPECT_EQ(run.status, 0) << run;
  }
  EXPECT_EQ(log("/in/").size(), 8U);
  EXPECT_EQ(distinct("/in/"), 8U);
  EXPECT_EQ(distinct("/page/"), 8U);
}

TEST_F(Journey, ASetupThatEndedInTheWarmUpIsNoUnsentStep) {
  write_accounts(1);
  const LoadRun run = play(kLogIn, {"-c1", "--warmup=500ms", "-n5"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(log("/in/").size(), 1U);
}

TEST_F(Journey, UniqueRowsServeExactlyAsManyRounds) {
  write_accounts(200);
  for (const char* shard : {"--shard=0/2", "--shard=1/2"}) {
    const LoadRun run = play(kEachRowOnce, {"-c8", "-n200", shard});
    EXPECT_EQ(run.status, 0) << run;
  }
  EXPECT_EQ(log().size(), 200U);
  EXPECT_EQ(distinct("/"), 200U);
}

TEST_F(Journey, RunningOutOfRowsEndsTheRunAndIsNamed) {
  write_accounts(50);
  for (const Arguments& pace : {Arguments{}, {"--rate=200", "--arrival=poisson"}}) {
    const std::size_t before = log().size();
    const LoadRun run = play(kEachRowOnce, Arguments{"-c4", "--num_threads=2", "--duration=10m"} + pace);
    EXPECT_EQ(run.status, 1) << run;
    EXPECT_EQ(run["/requests/valid"], 50);
    EXPECT_THAT(run.out, HasSubstr("the unique variable 'a' ran out of its 50 rows"));
    EXPECT_EQ(log().size() - before, 50U);
  }
  EXPECT_EQ(distinct("/"), 50U);
}

TEST_F(Journey, ASearchThatRunsOutOfRowsFindsNoRate) {
  write_accounts(6);
  const LoadRun run = play(kLogIn, {"--find_max_rate", "--user_rate=200", "--arrival=poisson", "-d1s"});
  EXPECT_EQ(run.status, 1) << run;
  EXPECT_FALSE(run.result.at("config").contains("max_rate"));
  EXPECT_THAT(run.out, HasSubstr("The search stops here: the unique variable 'a' ran out"));
}

TEST_F(Journey, ACounterGoesOnThroughTheStepsOfASearch) {
  play(R"("variables": {"n": {"counter": 1}}, "steps": [{"path": "/${n}"}])",
       {"--find_max_rate", "--rate=8", "-c1", "-d500ms", "--threshold=max<1us"});
  EXPECT_GT(log().size(), 1U);
  EXPECT_EQ(distinct("/"), log().size());
}

TEST_F(Journey, ARoundThatThinksForLongerThanTheRunIsNamed) {
  const LoadRun run =
      play(R"("think": "1m", "steps": [{"path": "/a"}, {"path": "/b"}])", {"--num_users=1", "-d2s"});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("shorten the thinking"));
}

TEST_F(Journey, BadDataIsRefusedBeforeAnyConnection) {
  const auto refused = [&](const std::string& members, const Arguments& flags, const char* cause) {
    const Outcome outcome = run(Arguments{performance_program(), site_.url(), scenario(members)} + flags);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  };
  refused(kLogIn, {"-n1"}, "users.csv': No such file");
  write_accounts(3);
  refused(kLogIn, {"-c4", "-n9"}, R"(users.csv has 3 rows, but "unique" needs 4)");
  refused(kEachRowOnce, {"--rate=2", "--duration=2s"}, R"("unique" needs 4)");
  files_.write("users.csv", "name\na\nb,c\n");
  refused(kLogIn, {"-n1"}, "users.csv, line 3: this row has 2 cells");
  EXPECT_EQ(site_.connections(), 0);
}

TEST_F(Journey, AFailedSetupIsReportedAndTriedAgainAfterAPause) {
  write_accounts(1);
  page = [this](const std::string& target) { return log_.size() <= 2 ? "closed" : target; };
  const auto start = Clock::now();
  const LoadRun run = play(kLogIn, {"-c1", "-n4"});
  EXPECT_GE(Clock::now() - start, 750ms);
  EXPECT_THAT(log(), ElementsAre("/in/u0", "/in/u0", "/in/u0", "/page/u0"));
  EXPECT_EQ(run["/errors/capture"], 2) << run;
  EXPECT_EQ(run.status, 1);
}

TEST_F(Journey, ThinkingTakesTimeButIsNoLatency) {
  const auto start = Clock::now();
  const LoadRun run = play(R"("think": "1s..1100ms", "steps": [{"path": "/"}])", {"-c1", "-n3"});
  EXPECT_GE(Clock::now() - start, 2s);
  EXPECT_EQ(run["/requests/valid"], 3) << run;
  EXPECT_LT(run["/latency_ms/p50"], 1000);
}

TEST_F(Journey, PollingFailsOnlyWhenItsTimeIsUp) {
  page = [this](const std::string&) {
    return log_.size() == 3 ? R"({"state": "done"})" : R"({"state": "busy"})";
  };
  const auto polling = [](const std::string& limit) {
    return R"("steps": [{"path": "/job", "expect": {"json": {"/state": "done"}}, "retry": {"every": "100ms", "for": ")" +
           limit + R"("}}, {"path": "/result"}])";
  };
  const LoadRun done = play(polling("1m"), {"-c1", "-n4"});
  EXPECT_EQ(done.status, 0) << done;
  EXPECT_THAT(log(), ElementsAre("/job", "/job", "/job", "/result"));

  const LoadRun late = play(polling("50ms"), {"-c1", "-n3"});
  EXPECT_EQ(late["/errors/body_mismatch"], 1) << late;
  EXPECT_THAT(late.out, AllOf(HasSubstr(R"("done" at /state)"), HasSubstr(R"("busy")")));

  const LoadRun too_short = play(polling("1m"), {"-c1", "-n2"});
  EXPECT_THAT(too_short.out, HasSubstr("its checks never held"));

  EXPECT_EQ(too_short.status, 1);
}

TEST(Rounds, AreInAComparisonAndInAStudysTable) {
  const TempFolder files;
  const std::string scenario =
      files.write("s.json", R"({"format": 1, "steps": [{"path": "/"}, {"path": "/"}]})");
  const Outcome study =
      run({performance_program(), "study", "--scenario=" + scenario, "-n20", "-c2", "--warmup=0",
           "--vary=server.echo_request_lag=0,50", "--out=" + files.path("study")});
  ASSERT_EQ(study.status, 0) << study;
  EXPECT_THAT(read_file(files.path("study/results.csv")), HasSubstr(",round_p50_ms,"));
  EXPECT_THAT(run({performance_program(), "report", files.path("study"), "--threshold=round.min>100ms"}).out,
              HasSubstr("1 of 2 runs failed"));
  EXPECT_THAT(run({performance_program(), "compare", files.path("study"), files.path("study")}).out,
              HasSubstr("round.p50"));
}

TEST_F(Journey, FollowsACapturedUrlButNeverToAnotherOrigin) {
  const ScriptedServer other(ScriptedServer::answering("HTTP/1.1 204 No Content\r\n\r\n"));
  page = [&](const std::string&) {
    return R"({"next": ")" +
           (log_.size() == 1   ? "?page=2"
            : log_.size() == 3 ? site_.url("/items/3")
                               : other.url()) +
           "\"}";
  };
  const LoadRun run =
      play(R"("steps": [{"path": "/items", "capture": {"next": {"json": "/next"}}}, {"url": "${next}"}])",
           {"-c1", "-n6"});
  EXPECT_THAT(log(), ElementsAre("/items", "/items?page=2", "/items", "/items/3", "/items", "/items"));
  EXPECT_EQ(run["/errors/capture"], 2) << run;
  EXPECT_EQ(other.connections(), 0);
}

TEST_F(Journey, ChangedDataChangesTheDigest) {
  const auto digest = [&](int accounts) {
    write_accounts(accounts);
    return play(kEachRowOnce, {"-c1", "-n1"}).result.at("config").at("content_digest");
  };
  EXPECT_EQ(digest(2), digest(2));
  EXPECT_NE(digest(2), digest(3));
}

class ScenarioBodies : public OverProtocols {};
RUN_OVER_ALL_PROTOCOLS(ScenarioBodies);

TEST_P(ScenarioBodies, ArriveWholeAndTheirSecretsStayHidden) {
  const HelloServer server({}, GetParam());
  const TempFolder files;
  files.write("a.bin", std::string(300'000, '\0'));
  files.write("b.txt", "abc");
  const std::string path = files.write("s.json", R"({"format": 1,
      "variables": {"code": {"env": "CODE", "secret": true}, "id": {"uuid": true}}, "steps": [
      {"path": "/ack", "body_file": "a.bin", "expect": {"json": {"/bytes": 300000, "/sha256": {"length": 64}}}},
      {"path": "/echo", "form": {"a b": "${id}&"}, "expect": {"body": "a%20b=${id}%26"}},
      {"path": "/echo", "multipart": {"t": "${id}", "f": {"file": "b.txt"}},
       "expect": {"body_matches": "filename=\"b.txt\"\r\nContent-Type: text/plain\r\n\r\nabc\r\n--"}},
      {"path": "/echo", "json": {"items": ["${code}"]}, "expect": {"json": {"/items/0": 1}}}]})");
  const LoadRun run = Load(server.target_flags() + Arguments{"--scenario=" + path, "-c1", "-n8"},
                           {"env", "CODE=zebra-quartz"})
                          .wait();
  EXPECT_EQ(run["/requests/valid"], 6) << run;
  EXPECT_THAT(run.out, HasSubstr("1 at /items/0"));
  EXPECT_THAT(run.out + run.err + run.result.dump(), Not(HasSubstr("zebra")));
}

}  // namespace
}  // namespace hello::e2e
