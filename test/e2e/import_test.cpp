// `performance import` of curl commands and HAR files.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/text.hpp"
#include "support/importing.hpp"

namespace hello::e2e {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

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

TEST_F(Importing, NumbersKeepTheirDigitsBesideSecrets) {
  const Outcome imported = run_performance(
      {"import", "-"},
      R"(curl localhost:1 --json '{"price":49.90,"id":1234567890123456789,"cvv":"737","key":"size",)"
      R"("note":"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmVk"}')");
  EXPECT_THAT(imported.out, AllOf(HasSubstr(R"("price": 49.90)"), HasSubstr(R"("id": 1234567890123456789)"),
                                  HasSubstr(R"("cvv": "${cvv}")"), HasSubstr(R"("note": "${note}")")));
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
      {"curl localhost -d @form.txt", "write --data-binary @FILE"},
      {"curl -s", "line 1: the command has no URL"},
      {"{\"log\": {\n\"entries\": [\n\"hunter2", "line 3: not valid JSON"},
      {"{\"log\": {\"entries\": [\n\n{\"request\": {\"url\": 5}}]}}",
       "line 3: /log/entries/0/request/url: must be a whole URL"},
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
