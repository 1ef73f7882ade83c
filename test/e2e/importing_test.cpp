#include <fmt/format.h>
#include <gmock/gmock.h>

#include <mutex>
#include <set>
#include <utility>

#include "base/files.hpp"
#include "base/text.hpp"
#include "support/hello_server.hpp"
#include "support/load_run.hpp"
#include "support/scripted_server.hpp"

// What people bring from other tools: command lines, lists of targets, HAR files and curl commands.

namespace hello::e2e {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Outcome run_performance(const Arguments& arguments, std::string_view input = "") {
  return run(Arguments{performance_program()} + arguments, input);
}

void expect_import_refusal(const Arguments& arguments, const std::string& message,
                           std::string_view input = "") {
  const Outcome outcome = run_performance(arguments, input);
  EXPECT_EQ(outcome.status, 2) << outcome;
  EXPECT_THAT(outcome.err, AllOf(HasSubstr(message), Not(HasSubstr("hunter2"))));
  EXPECT_EQ(outcome.out, "");
}

/// Keeps each request's bytes. It answers 500 to a path with `broken` in it, and 200 to any other.
class RequestKeeper {
 public:
  std::string url(const std::string& target = "/") const { return server_.url(target); }
  std::string host_line() const { return fmt::format("Host: 127.0.0.1:{}\r\n", server_.port()); }

  std::vector<std::string> take_requests() {
    const std::lock_guard lock(mutex_);
    return std::exchange(requests_, {});
  }

 private:
  void serve(RawSocket& socket) {
    while (true) {
      std::string request = socket.read_through("\r\n\r\n");
      if (!request.ends_with("\r\n\r\n")) return;
      if (const std::size_t at = request.find("Content-Length: "); at != std::string::npos)
        request += socket.read(std::stoul(request.substr(at + 16)));
      const int status = request.find("broken") < request.find('\r') ? 500 : 200;
      {
        const std::lock_guard lock(mutex_);
        requests_.push_back(request);
      }
      socket.send(fmt::format("HTTP/1.1 {} X\r\nContent-Length: 0\r\n\r\n", status));
    }
  }

  std::mutex mutex_;
  std::vector<std::string> requests_;
  ScriptedServer server_{[this](RawSocket& socket) { serve(socket); }};
};

class Importing : public testing::Test {
 protected:
  std::string targets(const std::string& text) { return "--targets=" + files_.write("targets.txt", text); }

  TempFolder files_;
  RequestKeeper server_;
};

TEST_F(Importing, CommandLinesOfWrkAndWrk2RunAsPasted) {
  const LoadRun run = load({"--threads", "2", "--connections=4", "--latency", "-U", "--u_latency", "-B",
                            "-R1k", "--timeout", "2s", "-n4", server_.url()});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run["/config/num_threads"], 2);
  EXPECT_EQ(run["/config/num_connections"], 4);
  EXPECT_EQ(run["/config/rate"], 1000);
  EXPECT_THAT(run.err, HasSubstr("-B has no effect"));
  EXPECT_EQ(run_performance({"-v"}).out, run_performance({"--version"}).out);
  EXPECT_THAT(run_performance({"-?"}).out, AllOf(HasSubstr("Usage:"), Not(HasSubstr("--latency"))));
  for (const char* typo : {"--conections=4", "-conections", "--connection"})
    expect_import_refusal({typo}, "did you mean --num_connections?");
  expect_import_refusal({"-no-kaa"}, "did you mean --keep_alive?");
}

TEST_F(Importing, CommandLinesOfGoWrkAndCurlRunAsPasted) {
  const std::string body = files_.write("body.json", "[1]");
  const LoadRun run =
      load({"-c", "1", "-n1", "-T", "2000", "-M", "PUT", "-no-ka", "-no-vr", "-no-c", "-cpus", "1", "-host",
            "shop.test", "-body", "@" + body, "-f", files_.write("url", server_.url("/a"))});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run["/config/timeout"], 2);
  EXPECT_THAT(server_.take_requests(),
              ElementsAre(AllOf(testing::StartsWith("PUT /a HTTP/1.1\r\nHost: shop.test\r\n"),
                                HasSubstr("Connection: close"), testing::EndsWith("\r\n\r\n[1]"))));

  const HelloServer secure({}, kHttp1Tls);
  for (const Arguments& trust : {Arguments{"-k"}, {"-no-vr"}, {"-ca", certificate("ca.pem")}}) {
    const LoadRun posted = load({"-c1", "-n1", "-XPUT", secure.url("/echo")}, trust);
    EXPECT_EQ(posted.result["config"]["method"], "PUT") << posted;
    EXPECT_EQ(posted["/connections/opened"], 1);
  }
  expect_import_refusal({"-X"}, "-X needs a value");
  for (const char* flag : {"--data", "--data-raw"})
    expect_import_refusal({flag, "a=1"}, "did you mean --body?");
}

TEST_F(Importing, OtherToolsSpellingsWorkInTryAndStudy) {
  const Arguments pasted{
      "--connections",  "1",  "--threads=1", "--latency", "-no-ka",
      "-XPUT",          "-k", "-n1",         "-body",     "@" + files_.write("body", "[1]"),
      server_.url("/a")};
  for (const Arguments& command :
       {Arguments{"try"}, {"study", "--vary=in_flight=1", "--out=" + files_.path("study")}}) {
    const Outcome outcome = run_performance(command + pasted);
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(server_.take_requests(),
                ElementsAre(AllOf(testing::StartsWith("PUT /a "), HasSubstr("Connection: close"),
                                  testing::EndsWith("[1]"))));
  }
}

TEST_F(Importing, TargetsOfEachFormatAreSentInTurn) {
  const std::string text = fmt::format(
      "\xef\xbb\xbf# A list\r\n/a?x=1\r\n\r\nPOST {}\r\nX-Tag: 1\r\nX-Tag: 2\r\n@{}\r\nDELETE /c\r\n"
      R"({{"method": "PUT", "url": "{}", "header": {{"Accept": ["a/b"]}}, "body": "aGk="}})",
      server_.url("/b"), files_.write("body", "one\r\n"), server_.url("/d?token=hunter2"));
  const LoadRun run =
      load({targets(text), "-c1", "-n5", "-H", "Accept: c/d", "-HUser-Agent:", "--threshold=POST /b:max<1m"});
  EXPECT_EQ(run.status, 0) << run;
  const std::string host = " HTTP/1.1\r\n" + server_.host_line();
  const std::string first = "GET /a?x=1" + host + "Accept: c/d\r\n\r\n";
  EXPECT_THAT(
      server_.take_requests(),
      ElementsAre(
          first, "POST /b" + host + "X-Tag: 1\r\nX-Tag: 2\r\nAccept: c/d\r\nContent-Length: 5\r\n\r\none\r\n",
          "DELETE /c" + host + "Accept: c/d\r\n\r\n",
          "PUT /d?token=hunter2" + host + "Accept: a/b\r\nContent-Length: 2\r\n\r\nhi", first));
  EXPECT_EQ(run["/steps/0/requests/valid"], 2);
  EXPECT_EQ(run.result["steps"][3]["name"], "PUT /d?token=***");
  EXPECT_THAT(run.result.dump() + run.out, Not(HasSubstr("hunter2")));
}

TEST_F(Importing, TargetsOnASecondOriginGetNoCredentialsFromTheCommandLine) {
  RequestKeeper other;
  const LoadRun run = load({targets(server_.url("/a\n") + other.url("/a")), "-c1", "-n2", "-H",
                            "Authorization: x", "-HUser-Agent:"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_THAT(server_.take_requests(), ElementsAre(HasSubstr("Authorization: x")));
  EXPECT_THAT(other.take_requests(), ElementsAre("GET /a HTTP/1.1\r\n" + other.host_line() + "\r\n"));
  EXPECT_EQ(run.result["steps"][1]["name"], other.url("/a"));
}

TEST_F(Importing, ManyTargetsShowTheFailingAndShardsSendEachOnce) {
  std::string text;
  for (int i = 0; i < 501; ++i) text += i == 400 ? "/broken\n" : fmt::format("/item/{}\n", i);
  const Arguments job{targets(text), server_.url("/v1/"), "-c4", "-n501", "--threshold=/item/7:p50<1m"};
  for (const char* shard : {"--shard=0/2", "--shard=1/2"})
    run_performance(job + Arguments{shard, "--json=" + files_.path("{rank}.json")});
  const std::vector<std::string> requests = server_.take_requests();
  EXPECT_EQ(std::set(requests.begin(), requests.end()).size(), 501);
  EXPECT_THAT(requests.front(), testing::StartsWith("GET /v1/item/"));
  const Outcome merged = run_performance({"merge", files_.path("0.json"), files_.path("1.json")});
  EXPECT_EQ(merged.status, 1) << merged;
  EXPECT_THAT(merged.out, AllOf(testing::ContainsRegex("\n/broken +0 +1 "), HasSubstr("Of 501 steps")));
  EXPECT_LT(std::ranges::count(merged.out, '\n'), 60);

  // One target is never sent, so a limit for all of them cannot be met.
  const Arguments limits{"--expect_status=2xx,500", "--threshold=*:p99<1m"};
  EXPECT_EQ(load(job, limits).status, 0);
  EXPECT_EQ(load(job, limits + Arguments{"-n500"}).status, 1);
}

TEST_F(Importing, AMalformedListIsRefusedWithItsLine) {
  const std::pair<std::string, std::string> cases[] = {
      {"/a\n\nitems/2\n", "line 3: 'items/2' is no target"},
      {"/a\n/b c\n", "line 2: something follows the URL"},
      {"/a\nGET ftp://localhost/\nAccept: a\n/b", "line 2: a URL starts with http://"},
      {"GET /a\nAuthorization hunter2\n", "line 2: this is no header"},
      {"GET /a\nlocalhost:8080/b\n", "line 2: this is no header"},
      {"GET /a\n\nAuthorization: hunter2\n", "line 3: a header or a body must follow"},
      {"POST /a\n@no-such-body\n", "line 2: "},
      {"{\"url\": \"/a\"}\n{\"url\": \"/hunter2\n", "line 2: syntax error"},
      {R"({"url": "/a", "body": "hunter2!"})", "line 1: \"body\" must be in base64"},
      {R"({"url": "/a", "headers": {}})", "line 1: unknown member \"headers\""},
      {"# nothing\n", "has no targets"},
      {"http://127.0.0.1:1/\n", "the command line names"},
  };
  for (const auto& [text, message] : cases)
    expect_import_refusal({targets(text), server_.url(), "-n1"}, message);
  expect_import_refusal({targets("/a"), server_.url(), "-n1", "--threshold=/b:p99<1s"},
                        "no target is named '/b'");
  EXPECT_THAT(server_.take_requests(), testing::IsEmpty());
}

TEST_F(Importing, AFileOfTheWrongKindSaysWhereItBelongs) {
  const std::pair<std::string, std::string> files[] = {
      {"--scenario", "// Mine\n{\"format\": 1, \"steps\": [{\"path\": \"/\"}]}"},
      {"--targets", "GET http://127.0.0.1:1/\n"},
      {"--targets", R"({"method": "GET", "url": "/"})"},
      {"--script", "-- Mine\nwrk.method = \"POST\"\n"},
      {"import", R"({"log": {"entries": [], "comment": ")" + std::string(5 << 20, 'x') + "\"}}"},
      {"import", "curl 'http://127.0.0.1:1/'"},
  };
  for (const auto& [owner, text] : files) {
    const std::string path = files_.write("file", text);
    const std::string advice = fmt::format("{}{}{}", owner, owner == "import" ? ' ' : '=', path);
    for (const std::string flag : {"--scenario", "--targets", "--script"}) {
      if (flag == "--script" && build_setting("HELLO_WITH_LUA") != "ON") continue;
      if (flag != owner) expect_import_refusal({flag, path, server_.url(), "-n1"}, advice);
    }
    if (owner != "import") expect_import_refusal({"import", path}, advice);
  }
}

TEST_F(Importing, CurlCommandsSendWhatCurlSends) {
  REQUIRE_PROGRAM("curl");
  const std::string commands = fmt::format(
      R"(curl -sS {0}a -d x=1 -d y=%26 --data-urlencode 'z=a/b' -A tool -H 'Accept: a/b' > /dev/null
curl -XPATCH "{0}b?q=1" \
  -H "X-Api-Key: $KEY" --json '{{"a":["${{x}}",1.5],"pin":1234}}' -A tool; sleep 0.1
curl -G {0}c -d a=1 -u 'ann:hunter2' -A tool -H 'Accept: a/b' # A comment
curl {0}d -A tool -H 'Accept: a/b' -H 'Content-Type: text/plain' --data-raw $'@it\'s\n\041\x21${{x}}' -b 'id=hunter2')",
      server_.url());
  const Arguments environment{"env", "KEY=k", "SCENARIO_PIN=1234", "SCENARIO_ID=hunter2",
                              "SCENARIO_BASE64_OF_USER_PASSWORD=" + to_base64("ann:hunter2")};
  const auto in_any_header_order = [&] {
    std::vector<std::multiset<std::string>> requests;
    for (const std::string& request : server_.take_requests()) {
      const std::vector<std::string_view> lines = split(request, '\r');
      requests.emplace_back(lines.begin(), lines.end());
    }
    return requests;
  };
  run(environment + Arguments{"bash", "-c", commands});
  const auto from_curl = in_any_header_order();
  ASSERT_EQ(from_curl.size(), 4);

  const Outcome imported = run_performance({"import", "-"}, commands);
  ASSERT_EQ(imported.status, 0) << imported;
  EXPECT_THAT(imported.out + imported.err, Not(testing::AnyOf(HasSubstr("hunter2"), HasSubstr("1234}"),
                                                              HasSubstr(to_base64("ann:hunter2")))));
  EXPECT_EQ(json::parse(imported.out)["steps"][1]["think"], "100ms");
  const LoadRun replay =
      Load({"--scenario=" + files_.write("s.json", imported.out), server_.url(), "-c1", "-n4"}, environment)
          .wait();
  EXPECT_EQ(replay.status, 0) << replay;
  EXPECT_EQ(in_any_header_order(), from_curl);
}

TEST_F(Importing, WhatCannotBeImportedIsRefusedWithItsLine) {
  const std::string marker = files_.path("ran");
  const std::pair<std::string, std::string> cases[] = {
      {"curl localhost \\\n  --aws-sigv4=hunter2", "line 2: curl's flag --aws-sigv4 cannot be imported"},
      {"curl -sK file localhost", "line 1: curl's flag -K"},
      {"curl localhost\ncurl 'localhost\n\n", "line 2: a quote is not closed"},
      {"curl \"localhost/$(touch " + marker + ")\"", "line 1: nothing is run here"},
      {"curl localhost; touch " + marker, "line 1: only a HAR file, or curl"},
      {"curl localhost\n  -H 'A: hunter2'", "line 2: a command begins with a flag"},
      {"curl localhost/?a=1&b=2", "put the URL or the data in quotes"},
      {"curl -s", "line 1: the command has no URL"},
      {"{\"log\": {\n\"entries\": [\n\"hunter2", "line 3: syntax error"},
      {"{\"log\": {\"entries\": [\n\n{\"request\": {\"url\": 5}}]}}",
       "line 3: entry 1: request.url must be text"},
      {"", "no HTTP request"},
  };
  for (const auto& [text, message] : cases) expect_import_refusal({"import", "-"}, message, text);
  EXPECT_NE(run({"test", "-e", marker}).status, 0);
}

TEST_F(Importing, AHarKeepsOrderAndPausesAndDropsWhatCannotBeReplayed) {
  const auto entry = [](const char* second, double ms, const std::string& url, int status) {
    return json{
        {"startedDateTime", fmt::format("2030-01-31T12:00:{}+01:00", second)},
        {"time", ms},
        {"request", {{"method", "GET"}, {"url", url}, {"headers", {{{"name", ":path"}, {"value", "/"}}}}}},
        {"response", {{"status", status}}}};
  };
  const json entries{entry("03.500", -1, "http://localhost/c?access_token=hunter2", 304),
                     entry("00.000", 1000, "http://localhost/a", 200),
                     entry("00.100", 10, "http://localhost/b", 404),
                     entry("04.000", 10, "http://localhost/cancelled", 0),
                     entry("04.000", 10, "http://localhost/app.js", 200),
                     entry("04.000", 10, "http://127.0.0.1/?key=hunter2", 200),
                     entry("04.000", 10, "data:,hunter2", 200)};
  const std::string har = json{{"log", {{"entries", entries}}}}.dump();
  const Outcome imported = run_performance({"import", "-"}, har);
  EXPECT_EQ(json::parse(imported.out)["steps"], json::parse(R"([
      {"name": "/a", "path": "/a", "expect": {"status": 200}},
      {"name": "/b", "path": "/b", "expect": {"status": 404}, "think": "2.5s"},
      {"name": "/c", "path": "/c?access_token=${access_token}", "expect": {"status": 200}}])"));
  EXPECT_THAT(imported.err,
              AllOf(HasSubstr("GET /cancelled"), HasSubstr("GET /app.js"), HasSubstr("http://127.0.0.1"),
                    HasSubstr("SCENARIO_ACCESS_TOKEN"), Not(HasSubstr("hunter2"))));
  EXPECT_THAT(run_performance({"import", "--static_files", "-"}, har).out, HasSubstr("/app.js"));
  EXPECT_EQ(json::parse(run_performance({"import", "--origin=127.0.0.1", "-"}, har).out)["steps"].size(), 1);
}

TEST_F(Importing, AVisitThatChromiumRecordedIsReplayed) {
  REQUIRE_PROGRAM("chromium");
  if (run({"/usr/bin/python3", "-c", "import websockets"}).status != 0)
    GTEST_SKIP() << "python3-websockets is not installed";
  Process shop({"/usr/bin/python3", source_path("test/e2e/record_with_chromium.py"), find_program("chromium"),
                files_.path(), "120"});
  eventually([&] { return shop.out().ends_with('\n') || !shop.running(); }, 200s);
  const std::string url(trim(shop.out()));
  ASSERT_FALSE(url.empty()) << shop.err();
  const auto take_log = [&] { return json::parse(run({"curl", "-s", url + "log"}).out); };
  const auto order_in = [](const json& log) {
    const auto order =
        std::find_if(log.begin(), log.end(), [](const json& request) { return request[0] == "PUT"; });
    return order == log.end() ? json() : *order;
  };
  const json order = order_in(take_log());
  ASSERT_FALSE(order.is_null());

  const Outcome imported = run_performance({"import", files_.path("visit.har")});
  ASSERT_EQ(imported.status, 0) << imported;
  for (const char* secret : {"horse", "cookie-", "guard-", "api-"})
    EXPECT_THAT(imported.out + imported.err, Not(HasSubstr(secret)));
  EXPECT_THAT(imported.err,
              AllOf(HasSubstr("http://localhost:"), HasSubstr("/style.css"), HasSubstr("SCENARIO_PASSWORD")));
  const json steps = json::parse(imported.out)["steps"];
  std::vector<std::pair<std::string, int>> expected;
  for (const json& step : steps) expected.emplace_back(step["name"], step["expect"]["status"]);
  using testing::Pair;
  ASSERT_THAT(expected,
              ElementsAre(Pair("/", 302), Pair("/shop", 200), Pair("POST /login", 200),
                          Pair("PUT /orders", 201), Pair("POST /upload", 201), Pair("/missing", 404)));
  EXPECT_TRUE(steps[2].contains("think"));

  // The shop gives each visit new tokens, so this passes only with the cookie and both captures.
  const LoadRun replay = Load({"--scenario=" + files_.write("visit.json", imported.out), url, "-c1", "-n6"},
                              {"env", "SCENARIO_PASSWORD=correct horse&battery"})
                             .wait();
  EXPECT_EQ(replay.status, 0) << replay;
  EXPECT_EQ(order_in(take_log()), order);

  // Both forms of "Copy as cURL" give the same requests.
  for (const char* file : {"bash.txt", "cmd.txt"}) {
    const Outcome copied = run_performance({"import", files_.path(file)});
    ASSERT_EQ(copied.status, 0) << copied;
    EXPECT_THAT(copied.out, Not(testing::AnyOf(HasSubstr("horse"), HasSubstr("cookie-"), HasSubstr("api-"))));
    json copied_steps = json::parse(copied.out)["steps"];
    ASSERT_EQ(copied_steps.size(), steps.size()) << file;
    // For cmd, Chromium writes blanks in place of all that is not ASCII.
    if (file == "cmd.txt"sv) copied_steps[3]["json"]["place"] = steps[3]["json"]["place"];
    for (std::size_t i = 0; i < steps.size(); ++i) {
      for (const char* member : {"method", "path", "json", "form", "multipart"})
        EXPECT_EQ(copied_steps[i].value(member, json()), steps[i].value(member, json())) << file;
    }
  }
}

}  // namespace
}  // namespace hello::e2e
