// What a script can do here and not under wrk.

#include "support/scripts.hpp"

namespace hello::e2e {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST_F(Script, WhatItReadsFromTheEnvironmentIsSecret) {
  const std::string reads = "local value = os.getenv('REGION') assert(os.getenv('NOT_SET_HERE') == nil) ";
  for (const char* use : {"function response() wrk.fail('in ' .. value) end", "error('in ' .. value)"}) {
    const LoadRun run =
        Load(script(reads + use) + Arguments{server.url(), "-n2", "-c1"}, {"env", "REGION=walrus"}).wait();
    EXPECT_THAT(run.out + run.err,
                testing::AllOf(testing::HasSubstr("in ***"), testing::Not(testing::HasSubstr("walrus"))));
  }
}

TEST_F(Script, FormatFramesABodyOnce) {
  for (const std::string header : {"transfer-encoding: chunked", "content-length: 5"}) {
    const ScriptedServer strict([&](RawSocket& socket) {
      const std::string request = socket.read_through("0\r\n\r\n");
      EXPECT_THAT(request, testing::AllOf(testing::HasSubstr(header),
                                          testing::Not(testing::HasSubstr("Content-Length"))));
      socket.send(kOkResponse);
    });
    const std::string code = "local name, value = ('" + header + R"('):match('(.*): (.*)')
        function request() return wrk.format('POST', '/', {[name] = value, Host = 'a'}, '0\r\n\r\n') end)";
    EXPECT_EQ(load(script(code), {strict.url(), "-n1", "-c1"}).status, 0);
  }
}

TEST_F(Script, SendsItsBytesUnchangedAndABatchInOneWrite) {
  const std::string batch =
      "POST /a HTTP/1.1\nb:1\nTransfer-Encoding: chunked\n\n2;x\r\nhi\r\n0\r\nT: 1\r\n\r\n"
      "HEAD http://elsewhere.invalid/ HTTP/1.1\r\nZ: 1\r\nA: 2\r\n\r\n"
      "PUT / HTTP/1.1\r\ncontent-length: 3\r\n\r\nabc\r\n";
  const ScriptedServer strict([&](RawSocket& socket) {
    for (std::string arrived; !(arrived = socket.read(batch.size())).empty();) {
      EXPECT_EQ(arrived, batch);
      socket.send(kOkResponse);
      socket.send(kOkResponse.substr(0, kOkResponse.size() - 2) + kOkResponse);
    }
  });
  const LoadRun run = load(script("local f = io.open('" + folder.write("batch", batch) +
                                  "'):read('*a') function request() return f end"),
                           {strict.url(), "-n12", "-c1"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run["/requests/valid"], 12);
  EXPECT_EQ(run["/config/in_flight"], 3);
  EXPECT_TRUE(run.warns("script_other_origin"));
}

TEST_F(Script, ChecksEachAnswerAgainstItsRequestInEveryProtocolAndAtARate) {
  const Arguments checking = script(R"(
    local n = 0
    function request()
      n = n + 1
      local joined = ""
      for i = 1, 1 + n % 3 do
        wrk.step(i == 1 and "first" or "later")
        joined = joined .. wrk.format("POST", wrk.scheme .. "://" .. wrk.headers.Host .. "/echo", {["Content-Type"] = "text/plain"}, n .. "." .. i)
      end
      return joined
    end
    function response(status, headers, body, request)
      if request:match('\r\n\r\n(.*)') ~= body or headers["Content-Type"] ~= "text/plain" then wrk.fail("another's answer") end
    end)");
  for (const Protocol protocol : {kHttp1, kHttp2Tls}) {
    const HelloServer hello({}, protocol);
    for (const Arguments& pace : {Arguments{"-t2"}, Arguments{"-R2000"}}) {
      const LoadRun run =
          load(checking + hello.url_flags("/") + pace, {"-n200", "-c3", "--threshold=later:p99<1m"});
      EXPECT_EQ(run.status, 0) << run;
      EXPECT_EQ(run["/requests/valid"], 200);
      EXPECT_EQ(run["/steps/0/requests/valid"] + run["/steps/1/requests/valid"], 200);
      EXPECT_THAT(run.out, HasSubstr("first"));
    }
  }
}

TEST_F(Script, FailsAResponseAndKeepsItsTokenOutOfTheResult) {
  const LoadRun run = play(R"(
    local n = 0
    wrk.headers.Authorization = "Bearer s3cr3tvalue"
    function response() n = n + 1; if n % 2 == 0 then wrk.fail("s3cr3tvalue is even") end end)");
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(run["/errors/script"], 2);
  EXPECT_THAT(run.out, HasSubstr("is even"));
  EXPECT_THAT(run.out + run.result.dump(), Not(HasSubstr("s3cr3t")));
}

TEST_F(Script, TakesAStatusUnder400AsValidUnlessToldOtherwise) {
  const ScriptedServer moved(ScriptedServer::answering("HTTP/1.1 302 Found\r\nContent-Length: 0\r\n\r\n"));
  EXPECT_EQ(load(script(""), {moved.url(), "-n3"}).status, 0);
  EXPECT_EQ(load(script(""), {moved.url(), "-n3", "--expect_status=200"})["/errors/status"], 3);
}

TEST_F(Script, HasATableForEachConnectionAndKnowsItsShard) {
  const LoadRun run = play(R"(
    tables, local_threads = 0, {}
    function setup(thread) local_threads[1] = thread end
    function request() wrk.connection.asked = (wrk.connection.asked or 0) + 1; return wrk.request() end
    function response()
      local own = wrk.connection
      own.answered = (own.answered or 0) + 1
      if own.answered == 1 then tables = tables + 1 end
      if own.answered ~= own.asked then wrk.fail("shared") end
    end
    function done() print(local_threads[1]:get("tables") .. " in shard " .. wrk.shard.rank .. "/" .. wrk.shard.count) end)",
                           {"-n120", "-c6", "-t1", "--shard=1/2"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_THAT(run.out, testing::EndsWith("3 in shard 1/2\n"));
}

TEST_F(Script, SeesWrk2sStatisticsAtARateAndPrintsBesideAResultOnStandardOutput) {
  const Outcome outcome =
      run(Arguments{performance_program(), server.url(), "-R1000", "-n20", "--json=-"} + script(R"(
    print("top")
    function delay() return 1e6 end
    function done(summary, latency)
      print(#latency, latency[1] == latency.min, latency[20] == latency:percentile(100), math.abs(wrk.time_us() / 1e6 - os.time()) < 60)
    end)"));
  EXPECT_EQ(nlohmann::json::parse(outcome.out)["requests"]["valid"], 20) << outcome;
  EXPECT_THAT(outcome.err, testing::EndsWith("20\ttrue\ttrue\ttrue\n"));
  EXPECT_THAT(outcome.err, HasSubstr("delay() is not called"));
}

TEST_F(Script, LeavesItsOwnTimeAndItsDelayOutOfTheLatency) {
  const LoadRun run = play(R"(
    local socket = require "socket"
    function delay() return 100 end
    function request() socket.sleep(0.1) return wrk.request() end
    function response() socket.sleep(0.1) end)",
                           {"-n2", "-c1"});
  // However slow the machine, the two requests cannot have had the time that the script took between them.
  EXPECT_LE(2 * run["/latency_ms/mean"] / 1000, run["/seconds"] - 0.39) << run;
}

TEST_F(Script, LeavesItsOwnTimeOutAtASetRateToo) {
  const LoadRun run =
      play("function request() require('socket').sleep(0.4) return wrk.request() end", {"-n3", "-c1", "-R1"});
  EXPECT_LT(run["/service_time_ms/min"], 400) << run;
}

// Debian's wrk can do neither.
TEST_F(Script, CopiesTablesBetweenStatesAndGetsTheGlobalThatOldModulesLeft) {
  folder.write("beside.lua", "return 'b'");
  const LoadRun run = play(R"(
    require "socket"
    function setup(thread) first = thread; thread:set("given", {list = {"a\0", {true, 1.5}}}) end
    function init() coroutine.wrap(function() wrk.thread:set("copy", wrk.thread:get("given").list) end)() end
    function done()
      local copy = first:get("copy")
      print(#copy[1], copy[2][1], copy[2][2], socket.gettime() > 0, (require "beside"))
    end)");
  EXPECT_THAT(run.out, testing::EndsWith("2\ttrue\t1.5\ttrue\tb\n")) << run;
}

TEST_F(Script, IsARoundForUsersAndGetsTheirCookies) {
  const ScriptedServer greeter([](RawSocket& socket) {
    for (std::string header; !(header = socket.read_message().header).empty();) {
      const bool is_right = header.starts_with("GET /in ") || header.find("Cookie: a=1") != std::string::npos;
      socket.send("HTTP/1.1 "s + (is_right ? "200" : "403") +
                  " Any\r\nSet-Cookie: a=1\r\nContent-Length: 0\r\n\r\n");
    }
  });
  const Arguments target = script(R"(
    wrk.headers["X-Plain"], wrk.headers["X-Api-Key"] = "shown", "s3cr3tvalue"
    function request() return wrk.format(nil, "/in") .. wrk.format(nil, "/on") end)") +
                           Arguments{greeter.url()};
  const LoadRun users = load(target, {"--num_users=1", "-n6", "--cookies"});
  EXPECT_EQ(users.status, 0) << users;
  EXPECT_EQ(users["/rounds/completed"], 3);
  const Outcome tried = run(Arguments{performance_program(), "try"} + target);
  EXPECT_EQ(tried.status, 1) << tried;
  EXPECT_THAT(tried.out,
              testing::AllOf(HasSubstr("/on"), HasSubstr("X-Plain: shown"), Not(HasSubstr("s3cr3t"))));
}

TEST_F(Script, StopsAThread) {
  for (const char* pace : {"-c4", "-R500", "--num_users=3"}) {
    const LoadRun run = play(
        "local n = 0 function request() n = n + 1 if n > 8 then wrk.thread:stop() else return wrk.request() "
        "end end",
        {pace, "-t1", "-n1000"});
    EXPECT_EQ(run["/requests/valid"], 7) << run;
    EXPECT_TRUE(run.warns("script_stopped"));
  }
}

TEST_F(Script, ShardsMergeWhenTheSameOneHasTwoNames) {
  const auto shard = [&](const std::string& rank, const std::string& text) {
    return run({performance_program(), "-s", folder.write(rank + ".lua", text), "-n4",
                "--shard=" + rank + "/2", "--json=-", server.url()})
        .out;
  };
  const std::string first = shard("0", "wrk.method = 'PUT'");
  EXPECT_THAT(run({performance_program(), "merge"}, first + shard("1", "wrk.method = 'PUT'")).out,
              HasSubstr("4 valid"));
  EXPECT_EQ(run({performance_program(), "merge"}, first + shard("1", "wrk.method = 'POST'")).status, 2);
}

TEST_F(Script, GetsTheWordsAfterTheUrlInAStudy) {
  const Outcome study = run(Arguments{performance_program(), "study", "--vary=num_connections=1", "-n1",
                                      "--out=" + folder.path("study")} +
                            script("function init(args) assert(table.concat(args, ' ') == 'a -b') end") +
                            Arguments{server.url(), "--", "a", "-b"});
  EXPECT_EQ(study.status, 0) << study;
}

TEST_F(Script, ChecksBodiesOnlyIfItsCodeCanFailAResponse) {
  folder.write("checks.lua", "return function(body) if body ~= 'ok' then wrk.fail() end end");
  const std::pair<std::string, bool> cases[] = {
      {"function response(s, h, body) end -- wrk.fail", false},
      {"--[[\nwrk.fail('x')\n]] function response(s, h, body) name = 'wrk.fail' end", false},
      {"counts = {fail = 0} function response(s, h, body) n = counts.fail end", false},
      {"function response(s, h, body) if body ~= 'ok' then wrk . fail() end end", true},
      {"local check = require 'checks' function response(s, h, body) check(body) end", true},
  };
  for (const auto& [text, checks] : cases)
    EXPECT_EQ(play(text).out.find("body checked") != std::string::npos, checks) << text;
}

TEST_F(Script, MeansTheSameHoweverItWasSaved) {
  const std::string plain = "#!/usr/bin/env wrk\n-- A note.\nfunction done() io.write(#[[\na\nb]]) end\n";
  std::string windows = "\xef\xbb\xbf";
  std::string old_mac;
  std::string utf16 = "\xff\xfe";
  for (const char c : plain) {
    windows += c == '\n' ? "\r\n" : std::string(1, c);
    old_mac += c == '\n' ? '\r' : c;
    utf16 += std::string{c, '\0'};
  }
  for (const std::string& text : {plain, windows, old_mac, utf16, plain + "-- caf\xe9"})
    EXPECT_THAT(play(text).out, testing::EndsWith("\n3"));
}

}  // namespace
}  // namespace hello::e2e
