// What a script cannot get away with.

#include <deque>

#include "support/scripts.hpp"

namespace hello::e2e {
namespace {

using testing::HasSubstr;
using testing::Not;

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

}  // namespace
}  // namespace hello::e2e
