#include <gmock/gmock.h>

#include <mutex>

#include "base/text.hpp"
#include "support/load_run.hpp"
#include "support/scripted_server.hpp"

// The same script under the real wrk and under `performance`: the same requests must arrive.

namespace hello::e2e {
namespace {

constexpr std::size_t kRequestsPerConnection = 12;

using Requests = std::vector<std::string>;

/// The order of a Lua table's keys differs from one process to the next.
std::string with_sorted_header(const RawResponse& request) {
  std::string_view rest = request.header;
  std::string text(take_until(rest, '\n'));
  std::vector<std::string_view> lines;
  while (!rest.empty()) lines.push_back(take_until(rest, '\n'));
  std::ranges::sort(lines);
  for (const std::string_view line : lines) text.append("\n").append(line);
  return text + "\n" + request.body;
}

/// Answers the first requests of each connection, keeps them, and then says nothing more.
class ConnectionRecorder {
 public:
  std::string url(const std::string& target) const { return server_.url(target); }

  /// What each of the command's connections brought, sorted.
  std::vector<Requests> record(const Arguments& command, std::size_t connections) {
    Process client(command);
    const auto has_all = [&] {
      const std::scoped_lock lock(mutex_);
      return recorded_.size() == connections;
    };
    eventually([&] { return has_all() || !client.running(); });
    EXPECT_TRUE(has_all()) << client.out() << client.err();
    const std::scoped_lock lock(mutex_);
    std::ranges::sort(recorded_);
    return std::exchange(recorded_, {});
  }

 private:
  void serve(RawSocket& socket) {
    Requests requests;
    while (requests.size() < kRequestsPerConnection) {
      const RawResponse request = socket.read_message();
      if (request.header.empty()) return;
      requests.push_back(with_sorted_header(request));
      const std::string status = request.header.starts_with("GET /missing") ? "404" : "200";
      socket.send("HTTP/1.1 " + status + " Any\r\nX-Twice: 1\r\nX-Twice: 2\r\nX-Token: t" +
                  std::to_string(requests.size()) +
                  "\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n");
    }
    {
      const std::scoped_lock lock(mutex_);
      recorded_.push_back(requests);
    }
    socket.read_to_end();
  }

  std::mutex mutex_;
  std::vector<Requests> recorded_;
  ScriptedServer server_{[this](RawSocket& socket) { serve(socket); }};
};

struct Pattern {
  std::string name;
  std::string script;
  /// Stands in the last request of some connection, which shows that the script had its effect.
  std::string evidence;
  Arguments arguments = {};
  std::size_t threads = 1;
};

std::ostream& operator<<(std::ostream& out, const Pattern& pattern) {
  return out << pattern.name;
}

const std::vector<Pattern> kPatterns = {
    {"NothingDefined", "", "GET /start?a=1 HTTP/1.1"},
    {"StaticPost", R"(
       wrk.method, wrk.body = "POST", "a=1\0\255"
       wrk.headers["content-type"] = "text/plain")",
     "Content-Length: 5"},
    {"BodyOnAGetAndACallbackThatIsNeverCalled", R"(
       wrk.body = "{}"
       wrk.onResponse = function() wrk.path = "/called" end
       if wrk.counter then wrk.path = "/counted" end)",
     "GET /start"},
    {"NumbersAsHeadersAndTheDiscardedFirstRequest", R"(
       local n = 0
       function request()
         n = n + 1
         wrk.headers.N, wrk.headers.Third, wrk.headers.Big, wrk.headers.Yes = n, -n / 3, 2 ^ 60, true
         return wrk.format(nil, "/" .. n)
       end)",
     "GET /13 "},
    {"TokenFromAResponse", R"(
       function request() return wrk.format() end
       function response(status, headers, body)
         wrk.headers.Seen = table.concat({status, headers["X-Token"], tostring(headers["x-token"]), headers["X-Twice"], body}, " ")
         wrk.path = "/missing"
       end)",
     "Seen: 404 t11 nil 2 abc"},
    {"CallbacksThatAreSwapped", R"(
       function request() return wrk.format("POST", "/login") end
       function response()
         request = nil
         response = function(status, headers) request = function() return wrk.format("GET", "/" .. headers["X-Token"]) end end
       end)",
     "GET /t11 "},
    {"StaticIgnoresLaterChanges", R"(function response() wrk.path = "/changed" end)", "GET /start"},
    {"JoinedToTheDepthOfAnArgument",
     R"(
       function init(args)
         joined = ""
         for i = 1, tonumber(args[1]) do joined = joined .. wrk.format(nil, "/" .. i .. args[2] .. "?" .. args[0]) end
       end
       function request() return joined end)",
     "GET /3-x?http://127.0.0.1",
     {"--", "3", "-x"}},
    {"JoinedWithADelay", R"(
       local delays = 0
       function delay() delays = delays + 1; return 1.9 end
       function request() return wrk.format("PUT", "/" .. delays, nil, "a") .. wrk.format("GET", "/" .. delays) end)",
     "GET /6 "},
    {"ValuesSetOnThreads",
     R"(
       local count = 0
       function setup(thread)
         count = count + 1
         thread:set("id", count + 0.5)
         thread:set("yes", true)
         thread:set("back", thread:get("own") .. thread.anything)
       end
       own = "mine"
       function init() wrk.path = "/" .. id .. tostring(yes) .. back end
       function request() return wrk.request() end)",
     "GET /2.5truemineanything ",
     {},
     2},
    {"AddressLookedUp", R"(
       function setup(thread)
         for _, address in ipairs(wrk.lookup(wrk.host, wrk.port or "http")) do
           if wrk.connect(address) then thread.addr = address end
         end
         thread:set("count", #wrk.addrs)
       end
       function init() wrk.headers.At = count .. " " .. tostring(wrk.thread.addr) .. " " .. tostring(wrk.addrs) end)",
     "At: 1 127.0.0.1:"},
    {"WholeUrlAndAPostWithNoLength", R"(
       local socket = require "socket"
       local started = socket.gettime()
       function request()
         return wrk.format("POST", "http://localhost:1/a{b}?" .. tostring(started > 0) .. os.getenv("NAME"), {}, nil)
       end)",
     "POST http://localhost:1/a{b}?trueada HTTP/1.1"},
    {"PathsFromAFileAndAModuleInTheCurrentFolder", R"(
       local paths, n = {}, 0
       for line in io.lines("paths.txt") do paths[#paths + 1] = line end
       if #paths == 0 then os.exit() end
       function request() n = (n + 1) % 3; return wrk.format(require("verbs").usual, paths[n]) end)",
     "DELETE /one "},
    {"RequestsInJson", R"(
       local listed = require("cjson.safe").decode('[{"method": "PUT", "path": "/j", "headers": {"A": "b"}}]')[1]
       function request() return wrk.format(listed.method, listed.path, listed.headers, require("cjson").encode({1, 2})) end)",
     "[1,2]"},
    {"FormatAtTheTopLevel", R"(
       local early = wrk.format("GET", "/" .. type(wrk.thread) .. type(wrk.request), {}, "body")
       function request() return early end)",
     "GET /nilnil "},
    {"OneHeaderTableReusedAndUnseededRandom", R"(
       local headers, n = {}, 0
       function request()
         n = n + 1
         headers.Accept = math.random(1000)
         return wrk.format("POST", "/", headers, n % 2 == 0 and n or nil)
       end)",
     "Accept: "},
    {"OwnMembersReplaced", R"(
       local format, init = require("wrk").format, wrk.init
       wrk.format = function() return format("OPTIONS", "*") end
       wrk.init = function(args) wrk.headers.Host = "other"; init(args) end
       string, table = setmetatable({}, {__index = string}), setmetatable({}, {__index = table}))",
     "Host: other"},
    {"WrittenByHand", R"(
       function request() return "GET /" .. wrk.scheme .. " HTTP/1.1\r\nhost:x\r\nA: 1\r\nA:  2 \r\n\r\n" end)",
     "A:  2 \r"},
};

class ScriptUnderWrk : public testing::TestWithParam<Pattern> {};

TEST_P(ScriptUnderWrk, SendsTheSameRequests) {
  REQUIRE_PROGRAM("wrk");
  if (build_setting("HELLO_WITH_LUA") == "OFF") GTEST_SKIP() << "this build has no LuaJIT";
  const Pattern& pattern = GetParam();
  const TempFolder folder;
  folder.write("script.lua", pattern.script);
  folder.write("paths.txt", "/one\n/two\n");
  folder.write("verbs.lua", "return {usual = 'DELETE'}");
  ConnectionRecorder server;
  const auto record = [&](const std::string& program) {
    const std::string count = std::to_string(pattern.threads);
    return server.record(
        Arguments{"env", "-C", folder.path(), "NAME=ada", program, "-t" + count, "-c" + count, "-d30s", "-H",
                  "X-Given: yes", "-s", "script.lua", server.url("/start?a=1")} +
            pattern.arguments,
        pattern.threads);
  };
  const std::vector<Requests> ours = record(performance_program());
  EXPECT_EQ(ours, record(find_program("wrk")));
  ASSERT_FALSE(ours.empty());
  EXPECT_THAT(ours.back().back(), testing::HasSubstr(pattern.evidence));
}

INSTANTIATE_TEST_SUITE_P(, ScriptUnderWrk, testing::ValuesIn(kPatterns),
                         [](const auto& test) { return test.param.name; });

TEST(ScriptUnderWrkAtItsEnd, SeesTheSameFigures) {
  REQUIRE_PROGRAM("wrk");
  if (build_setting("HELLO_WITH_LUA") == "OFF") GTEST_SKIP() << "this build has no LuaJIT";
  const TempFolder folder;
  const std::string script = folder.write("script.lua", R"(
    local threads = {}
    answers = 0
    function setup(thread) threads[#threads + 1] = thread end
    function request() return wrk.format(nil, answers < 2 and "/missing" or "/") end
    function response() answers = answers + 1; if answers == 5 then wrk.thread:stop() end end
    function done(summary, latency, requests)
      local errors, last = summary.errors, latency(#latency)
      io.write(string.format("done: %d %d %d %d, %d %d %d %d %d, ", answers, threads[2]:get("answers"), summary.requests,
                             summary.bytes, errors.connect, errors.read, errors.write, errors.status, errors.timeout))
      print(requests.total, last == latency.max, latency.min <= latency.mean, latency:percentile(50) % 1,
            type(latency.stdev), type(requests.max), require("cjson").encode(summary):sub(1, 1), summary.duration > 0)
    end)");
  ConnectionRecorder server;
  const Arguments flags{"-t2", "-c2", "-d2s", "--timeout=30s", "-s", script, server.url("/")};
  const std::string theirs = run(Arguments{"wrk"} + flags).out;
  const std::string last_line = theirs.substr(theirs.find("done: "));
  EXPECT_THAT(last_line, testing::StartsWith("done: 0 5 10 "));
  EXPECT_THAT(run(Arguments{performance_program()} + flags).out, testing::EndsWith(last_line));
}

}  // namespace
}  // namespace hello::e2e
