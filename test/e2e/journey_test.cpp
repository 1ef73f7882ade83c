// What a journey can do over HTTP.

#include <fmt/format.h>

#include <set>

#include "base/text.hpp"
#include "support/journeys.hpp"

namespace hello::e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// What the script printed after `mark`.
std::multiset<std::string> printed(const std::string& out, std::string_view mark) {
  std::multiset<std::string> found;
  for (std::string_view line : split(out, '\n')) {
    if (take_until(line, ' ') == mark) found.emplace(line);
  }
  return found;
}

TEST_F(Journeys, SendsEveryKindOfBodyAndReadsTheReply) {
  files_.write("note.txt", "hello");
  const LoadRun run = play(R"(
    user.headers["X-Own"] = "user"
    user.cookies.mine = "1"
    user:send{path = "/cookies/set?theirs=2", follow_redirects = true}
    local reply = user:send{path = "/post?q=a b", headers = {["x-own"] = 7},
                            json = {text = 'é"${x}\n', list = {1, 2.5, hello.json.null}, none = hello.json.array()},
                            expect = {status = 200, json = {["/json/list/1"] = 2.5, ["/args/q"] = "a b"}}}
    local got = reply:json()
    user:check("text", got.json.text == 'é"${x}\n' and #got.json.list == 3 and got.json.missing == nil)
    user:check("array", hello.json.encode(got.json.none) == "[]")
    user:check("header", got.headers["X-Own"] == "7" and reply.headers["content-TYPE"] == "application/json")
    user:check("cookies", got.headers.Cookie == "mine=1; theirs=2" and user.cookies.theirs == "2", got.headers.Cookie)
    user:check("match", reply:match([["q": ?"([^"]+)]]) == "a b" and reply:match("absent") == nil)
    user:check("url", reply.url:find("/post?q=a%20b", 1, true) and reply.status == 200, reply.url)
    user.cookies = {}
    user:send{path = "/post", form = {a = "x&y", n = 3}, expect = {json = {["/form/a"] = "x&y", ["/headers/Cookie"] = {exists = false}}}}
    user:send{path = "/post", multipart = {title = "t", file = {file = "note.txt"}}, expect = {json = {["/files/file"] = "hello"}}}
    user:check("long id", user:send{path = "/echo", body = '{"id": 1234567890123456789}'}:json("/id") == "1234567890123456789")
    user:send{url = "bytes/3"})",
                           {"-c1", "-n6"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run["/rounds/completed"], 1);
  EXPECT_EQ(valid_in_step(run, "line 5"), 1);
}

TEST_F(Journeys, FailFastAllowsForTheManyRequestsOfOneTurn) {
  const LoadRun run = play(R"(
    user.turns = (user.turns or 0) + 1
    if user.turns <= 2 then user:send{path = "/status/500"} end
    local steps = {}
    for i = 1, 50 do steps[i] = {path = "/get"} end
    user:all(steps)
    user:think(0.2))",
                           {"-c1", "-n12", "--fail_fast", "--threshold=error_rate<1%"});
  EXPECT_EQ(run.result["complete"], true) << run;
  EXPECT_EQ(run["/requests/failed"], 2);
  EXPECT_EQ(run["/requests/valid"], 500);
}

TEST_F(Journeys, HasHelpers) {
  const LoadRun run = play(R"(
    assert(hello.sha256("abc"):sub(1, 16) == "ba7816bf8f01cfea")
    assert(hello.hmac("Jefe", "what do ya want for nothing?"):sub(1, 16) == "5bdcc146bf60754e")
    assert(hello.base64.encode("hi") == "aGk=" and hello.base64.decode("aGk") == "hi")
    assert(hello.url.encode("a b&") == "a%20b%26" and hello.url.decode("a+b%26") == "a b&")
    assert(hello.html.encode("<&") == "&lt;&amp;" and hello.html.decode("&lt;&eacute;") == "<é")
    assert(hello.json.encode{b = 1, a = {true}} == '{"a":[true],"b":1}' and hello.json.decode("[5]")[1] == 5)
    assert(#hello.uuid() == 36 and hello.uuid() ~= hello.uuid() and math.abs(hello.now() - os.time()) < 5)
    assert(hello.env("HELLO_NOT_SET", "usual") == "usual" and hello.pick{7} == 7)
    user:send{path = "/"})",
                           {"-c1", "-n1"});
  EXPECT_EQ(run.status, 0) << run;
}

TEST_F(Journeys, LoadsFilesSixAtATime) {
  const LoadRun run = play(R"(
    local steps = {}
    for i = 1, 12 do steps[i] = {name = "file", path = "/bytes/" .. i .. "?lag=200"} end
    for i, reply in ipairs(user:all(steps)) do user:check("in order", #reply.body == i) end)",
                           {"--user_rate=1", "-d0.5s"});
  ASSERT_EQ(run.status, 0) << run;
  EXPECT_EQ(valid_in_step(run, "file"), 12);
  EXPECT_EQ(run["/connections/opened"], 6);
  EXPECT_GE(run["/round_ms/min"], 400);
  EXPECT_LT(run["/latency_ms/max"], run["/round_ms/min"] - 150);
}

TEST_F(Journeys, OwnFiguresLeaveOutThinkingAndReachThresholds) {
  const std::string round = R"(
    user:timed("Check-out", function()
      user:send{path = "/?lag=30"}
      user:think("1s")
      user:wait(0.02)
    end)
    user:record("queue", 0.25)
    user:count("orders", 2)
    user:send{path = "/"})";
  const Arguments job{"-c2", "-t2", "-n4", "--html=" + files_.path("page")};
  const LoadRun run = play(round, job + Arguments{"--threshold=check-out.min>=50ms,check-out.max<1s,queue."
                                                  "p50>240ms,orders.count>=4,orders.rate>0"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_THAT(run.out, AllOf(HasSubstr("Check-out  "), HasSubstr("4 counted")));
  const LoadRun typo = play(round, job + Arguments{"--threshold=order.count<5,line 44:p95<1s"});
  EXPECT_EQ(typo.status, 1);
  EXPECT_THAT(typo.out, AllOf(HasSubstr("did you mean 'orders'?"), HasSubstr("did you mean 'line 4'?")));
}

TEST_F(Journeys, RowsIdsAndRandomNumbersDifferBetweenThreadsAndShards) {
  files_.write("accounts.csv", "\xef\xbb\xbfsep=;\r\nFirst Name;Password\r\na;1\r\nb;2\r\nc;3\r\nd;4\r\n");
  std::string out;
  for (const char* shard : {"--shard=0/2", "--shard=1/2"}) {
    const LoadRun run = play("user:send{path = '/'}", {shard, "--num_users=4", "-t2", "-d2s", "-R20"},
                             R"(setup = function(user)
        local row = hello.csv("accounts.csv"):unique()
        if not user.tried then user.tried = row.first_name; user:send{path = "/status/503"} end
        assert(row.first_name == user.tried)
        math.randomseed(7)
        io.write("row " .. row.first_name .. "\nid " .. user.id .. "\nrandom " .. math.random() .. "\n")
      end)");
    EXPECT_EQ(run["/requests/failed"], 2) << run;
    out += run.out;
  }
  EXPECT_THAT(printed(out, "row"), testing::ElementsAre("a", "b", "c", "d"));
  EXPECT_THAT(printed(out, "id"), testing::ElementsAre("1", "2", "3", "4"));
  const auto numbers = printed(out, "random");
  EXPECT_EQ(std::set(numbers.begin(), numbers.end()).size(), 4);
}

TEST_F(Journeys, RunningOutOfRowsCutsTheRunShort) {
  files_.write("rows.csv", "id\n1\n2\n");
  const LoadRun run =
      play("user:send{path = '/bytes/' .. hello.csv('rows.csv'):unique().id}", {"-c1", "-d20s"});
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(run["/requests/valid"], 2);
  EXPECT_THAT(run.out, HasSubstr("unique() ran out of the 2 rows of rows.csv"));
}

TEST_F(Journeys, EveryUserTearsDownOnceAtAnyPace) {
  for (const Arguments& pace :
       {Arguments{"--num_users=5"}, {"--user_rate=20"}, {"--user_stages=0.4s:6,0.4s:0"}, {"-c3", "-R50"}}) {
    const LoadRun run =
        play("user:think('20ms') user:send{path = '/?lag=30'}", pace + Arguments{"-d1s", "-t2"}, R"(
      before = function(user) return {word = user:send{path = "/echo", body = "shared"}.body} end,
      setup = function(user) user:send{path = "/"}; io.write("up " .. user.id .. user.shared.word .. "\n") end,
      teardown = function(user) user:send{path = "/?lag=40"}; user:send{path = "/"}; io.write("down " .. user.id .. user.shared.word .. "\n") end,
      after = function(user) user:send{path = "/"}; io.write("after " .. user.shared.word .. "\n") end)");
    EXPECT_EQ(run.status, 0) << run;
    EXPECT_GE(printed(run.out, "up").size(), 3);
    EXPECT_EQ(printed(run.out, "up"), printed(run.out, "down")) << pace.front();
    EXPECT_THAT(printed(run.out, "after"), testing::ElementsAre("shared"));
  }
}

TEST_F(Journeys, AFixedRateIsKeptThoughARoundBeginsWithAPause) {
  const LoadRun run =
      play("user:think('10ms') user:send{path = '/'} user:send{path = '/'}", {"-c20", "-R100", "-d1s"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run["/requests/valid"], 100);
}

TEST_F(Journeys, TryShowsARoundAndHidesItsTokens) {
  const Outcome tried = run({performance_program(), "try", server_.url(), round_flag(files_, R"(
    local token = hello.base64.encode(hello.sha256("x", "raw")):gsub("%W", "")
    user:send{name = "first", path = "/anything/" .. token}
    user:check("all is well", true)
    user:all{{path = "/bytes/1"}, {path = "/bytes/2"}})")});
  EXPECT_EQ(tried.status, 0) << tried;
  EXPECT_THAT(tried.out,
              AllOf(HasSubstr("== first"), HasSubstr("/anything/***"), HasSubstr("check: all is well"),
                    HasSubstr("/bytes/2"), Not(HasSubstr("LXEWQrcmsEQBYnyp"))));
}

}  // namespace
}  // namespace hello::e2e
