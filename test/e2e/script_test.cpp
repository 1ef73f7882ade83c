
#include <deque>

#include "support/hello_server.hpp"
#include "support/load_run.hpp"
#include "support/scripted_server.hpp"

// What a script can do here and not under wrk, and what it cannot get away with.

namespace hello::e2e {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string kOkResponse = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

class Script : public testing::Test {
 protected:
  void SetUp() override {
    if (build_setting("HELLO_WITH_LUA") == "OFF") GTEST_SKIP() << "this build has no LuaJIT";
  }

  Arguments script(const std::string& text) const { return {"-s", folder.write("test.lua", text)}; }
  LoadRun play(const std::string& text, const Arguments& flags = {"-n5", "-c1"}) const {
    return load(script(text) + Arguments{server.url()}, flags);
  }

  TempFolder folder;
  ScriptedServer server{ScriptedServer::answering(kOkResponse)};
};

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

TEST_F(Script, ErrorsNameTheirLineAndNeverPass) {
  const struct {
    std::string text;
    int status;
    std::string message;
  } cases[] = {
      {"\nx = = 1", 2, "test.lua:2: unexpected symbol"},
      {"\nrequire 'absent'", 2, "test.lua:2: module 'absent' not found\n"},
      {"function setup(thread)\nthread:set('f', print) end", 2, "test.lua:2: a function cannot pass"},
      {"function setup(thread)\nlocal t = {} t.t = t thread:set('t', t) end", 2,
       "test.lua:2: a table that holds"},
      {"function init()\nassert(io.open('/absent')) end", 2, "test.lua:2: /absent: No such file"},
      {"\nos.exit(0)", 2, "test.lua:2: os.exit was called"},
      {"\nfunction request() end", 2, "test.lua:2: request() returned nil"},
      {"\nfunction request() return wrk.format(nil, nil, 7) end", 2, "test.lua:2: bad argument #3"},
      {"\nfunction request() return 'GET / HTTP/1.1\\r\\n' end", 2, "its line 2, the header does not end"},
      {"function request() return wrk.format() .. 'x' end", 2, "bytes follow the request"},
      {"function request() return wrk.format(nil, nil, nil, 'ab'):sub(1, -2) end", 2, "only 1 follow"},
      {"function request()\nwrk.fail('x') end", 2, "test.lua:2: wrk.fail works only"},
      {"n = 0 function request() n = n + 1\nreturn n < 4 and wrk.request() or {} .. 1 end", 1,
       "test.lua:2: attempt"},
      {"n = 0 function response() n = n + 1\nif n == 5 then error({}) end end", 1,
       "test.lua:2: an error of type table"},
      {"function response()\npcall(os.exit, 0) end", 1, "test.lua:2: os.exit was called"},
      {"function response()\nlocal function f() return 1 + f() end f() end", 1, "stack overflow"},
      {"function done()\nerror('late', 0) end", 1, "the script failed: "},
      {"function done()\nos.exit(0) end", 1, "test.lua:2: os.exit was called"},
      {"local ffi = require 'ffi' ffi.cdef 'void exit(int)' function done() ffi.C.exit(0) end", 1,
       "ended the process"},
      {"{\"format\": 1, \"steps\": []}", 2, "a script is written in Lua"},
      {"/a\n/b\n", 2, "a script is written in Lua"},
      {"curl 'http://localhost/' -H 'A: b'", 2, "a script is written in Lua"},
  };
  for (const auto& each : cases) {
    const LoadRun run = play(each.text, {"-n5", "-c1", "--threshold=error_rate<100%"});
    EXPECT_EQ(run.status, each.status) << each.text << run;
    EXPECT_THAT(run.out + run.err, testing::AllOf(HasSubstr(each.message), Not(HasSubstr("PASSED"))));
  }
}

TEST_F(Script, AnErrorEndsTheSearchForTheHighestRate) {
  const Arguments search{"-c1", "-d300ms", "--find_max_rate", "--threshold=error_rate<100%"};
  // Without a rate, the error comes in the closed loop that finds the first one.
  for (const Arguments& start : {Arguments{}, {"--rate=50"}}) {
    const LoadRun run = play("function response()\nerror('boom') end", search + start);
    EXPECT_EQ(run.status, 1) << run;
    EXPECT_THAT(run.out, HasSubstr("FAILED: the script failed"));
    EXPECT_THAT(run.out, testing::AllOf(HasSubstr("test.lua:2: boom"), Not(HasSubstr("generator failed"))));
    EXPECT_EQ(run.result.value("search", nlohmann::json()).size(), start.size());
    EXPECT_FALSE(run.result["config"].contains("max_rate"));
  }
}

TEST_F(Script, MayStopAClosedLoopButNotASchedule) {
  const std::string stops =
      "local n = 0 function response() n = n + 1 if n == 5 then wrk.thread:stop() end end";
  EXPECT_EQ(play(stops, {"-c1", "-d1m"}).status, 0);
  const LoadRun paced = play(stops, {"-c1", "-d3s", "--rate=100"});
  EXPECT_EQ(paced.status, 1) << paced;
  EXPECT_EQ(paced["/requests/valid"], 5);
  EXPECT_EQ(paced["/requests/unsent"], 295);
  const LoadRun shared = play(stops, {"-c2", "-t1", "-n40", "--rate=100"});
  EXPECT_EQ(shared["/requests/valid"] + shared["/requests/unsent"], 40) << shared;
  EXPECT_EQ(shared["/histograms/latency/count"], shared["/requests/valid"]);
}

TEST_F(Script, ACheckThatWouldNeverRunIsRefused) {
  for (const char* text :
       {"local function response() wrk.fail('x') end", "function on_response() wrk.fail('x') end"}) {
    const LoadRun run = play(text);
    EXPECT_EQ(run.status, 2) << run;
    EXPECT_THAT(run.err, HasSubstr("wrk.fail"));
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

TEST_F(Script, AStoppedThreadEndsTheSearchSinceItsShareOfTheRateIsNotSent) {
  const LoadRun run = play(
      "n = 0 function setup(thread) n = n + 1 thread:set('id', n) end "
      "function response() if id == 1 then wrk.thread:stop() end end",
      {"-c2", "-t2", "-d500ms", "--find_max_rate", "--rate=40"});
  EXPECT_EQ(run.status, 1) << run;
  EXPECT_THAT(run.out, HasSubstr("The search stops here: the script stopped 1 of the 2"));
  EXPECT_EQ(run.result["search"].size(), 1);
  EXPECT_FALSE(run.result["config"].contains("max_rate"));
}

TEST_F(Script, GetsTheWordsAfterTheUrlInAStudy) {
  const Outcome study = run(Arguments{performance_program(), "study", "--vary=num_connections=1", "-n1",
                                      "--out=" + folder.path("study")} +
                            script("function init(args) assert(table.concat(args, ' ') == 'a -b') end") +
                            Arguments{server.url(), "--", "a", "-b"});
  EXPECT_EQ(study.status, 0) << study;
}

TEST_F(Script, AnEndlessLoopCannotOutlastASignal) {
  const std::string spin = "io.stderr:write('spinning') while true do pcall(math.abs, 1) end";
  std::vector<std::unique_ptr<Process>> runs;
  const auto start = [&](const std::string& text) {
    const std::string file = folder.write(std::to_string(runs.size()) + ".lua", text);
    runs.push_back(std::make_unique<Process>(
        Arguments{"nice", performance_program(), server.url(), "-n3", "-c1", "-T1h", "-s", file}));
  };
  start(spin);
  start("function response() " + spin + " end");
  start("function done() " + spin + " end");
  for (const auto& process : runs) {
    ASSERT_TRUE(eventually([&] { return process->err().find("spinning") != std::string::npos; }));
    process->signal(SIGINT);
  }
  for (const auto& process : runs) {
    const Outcome outcome = process->wait(60s);
    EXPECT_EQ(outcome.status, 130) << outcome;
    EXPECT_THAT(outcome.out, Not(HasSubstr("PASSED")));
  }
  EXPECT_THAT(runs.back()->out(), HasSubstr("3 valid"));
}

TEST_F(Script, EveryCallbackHasTheTimeoutAndAResultOutlivesIt) {
  const std::string spin = " while true do end ";
  const std::string sleep = " local ffi = require 'ffi' ffi.cdef 'int sleep(int)' ffi.C.sleep(900) ";
  const struct {
    std::string text;
    std::string culprit;
    int status;
    int valid;  ///< In the saved result, or -1 if there is none.
  } cases[] = {
      {sleep, "the top level", 2, -1},
      {"function setup()" + sleep + "end", "setup()", 2, -1},
      {"function init()" + spin + "end", "init()", 2, -1},
      {"function request()" + sleep + "end", "request()", 2, -1},
      {"function done()" + spin + "end", "done()", 1, 5},
      {"function done()" + sleep + "end", "done()", 1, 5},
      {"kept = newproxy(true) getmetatable(kept).__gc = function()" + sleep + "end", "a finalizer", 1, 5},
      {"jit.off() n = 0 function delay() n = n + 1 while n > 2 do pcall(function()" + spin + "end) end end",
       "delay()", 1, 2},
      {"function response()" + sleep + "end", "response()", 1, -1},
  };
  std::deque<Load> runs;
  for (const auto& each : cases) {
    const std::string file = folder.write(std::to_string(runs.size()) + ".lua", each.text);
    runs.emplace_back(Arguments{server.url(), "-n5", "-c1", "-T2s", "-s", file});
  }
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const LoadRun run = runs[i].wait();
    EXPECT_EQ(run.status, cases[i].status) << run;
    EXPECT_THAT(run.out + run.err, HasSubstr(cases[i].culprit + " has not returned in 2"));
    if (cases[i].valid >= 0) {
      EXPECT_EQ(run["/requests/valid"], cases[i].valid) << run;
    }
  }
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

TEST_F(Script, ReachesAnotherAddressOnlyIfTheUserAllowsIt) {
  const ScriptedServer other(ScriptedServer::answering(kOkResponse));
  const std::string text = "function setup(thread) thread.addr = wrk.lookup('127.0.0.1', " +
                           std::to_string(other.port()) + ")[1] end";
  const LoadRun refused = play(text);
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("--allow_origin=" + other.url("")));
  EXPECT_EQ(other.connections(), 0);
  EXPECT_EQ(play(text, {"-n5", "-c1", "--allow_origin=" + other.url("")}).status, 0);
  EXPECT_EQ(other.connections(), 1);
  EXPECT_EQ(server.connections(), 0);
}

TEST_F(Script, CannotNameAnotherOriginToAProxy) {
  const ScriptedServer proxy([&](RawSocket& socket) {
    for (std::string header; !(header = socket.read_message().header).empty(); socket.send(kOkResponse))
      EXPECT_THAT(header, testing::StartsWith("GET " + server.url("/")));
  });
  for (const std::string path : {"http://127.0.0.1:1/x", "@127.0.0.1:1/x"}) {
    const LoadRun run = play("wrk.path = '" + path + "'", {"-n2", "-c1", "--proxy=" + proxy.url("")});
    EXPECT_EQ(run["/requests/valid"], 2) << run;
  }
}

TEST_F(Script, IsWarnedOfSilentMistakes) {
  const std::pair<std::string, std::string> cases[] = {
      {"wrk.body = 'x'", "script_body_on_get"},
      {"wrk.onResponse = function() end", "script_never_called"},
      {"wrk.request = function() end", "script_never_called"},
      {"function on_response() end", "script_never_called"},
      {"function on_response() end --[[\non_response() ]]", "script_never_called"},
      {"local function request() end", "script_never_called"},
      {"wrk.header = {A = 1}", "script_unused_setting"},
      {"wrk.port = 1", "script_other_origin"},
      {"r = wrk.format() function request() return r end", "script_without_host"},
      {"function request() return wrk.format(nil, nil, {}) end", "script_lost_header"},
      {"function response() wrk.path = '/next' end", "script_static"},
  };
  const Arguments flags{"-n2", "-c1", "-HX-Given: 1"};
  for (const auto& [text, code] : cases) EXPECT_TRUE(play(text, flags).warns(code)) << text;
  const LoadRun sound = play(R"(
    local bit = require("bit")
    local function setup() end setup()
    local function delay() end
    function init() delay() end
    wrk.method, wrk.body, wrk.count = "POST", "x", 0
    function wrk.next() wrk.count = wrk.count + 1 end
    function on_response() wrk.next() end
    function response() on_response() end)",
                             flags);
  EXPECT_THAT(sound.result["warnings"].dump(), Not(HasSubstr("script_"))) << sound;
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
