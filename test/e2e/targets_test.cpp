// Lists of targets, as `--targets` takes them.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <set>

#include "base/text.hpp"
#include "support/importing.hpp"

namespace hello::e2e {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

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
  RecordingServer other;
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
      {"{\"url\": \"/a\"}\n{\"url\": \"/hunter2\n", "line 2: not valid JSON"},
      {R"({"url": "/a", "body": "hunter2!"})", "line 1: /body: must be in base64"},
      {R"({"url": "/a", "headers": {}})", "line 1: /headers: unknown member"},
      {"# nothing\n", "has no targets"},
      {"http://127.0.0.1:1/\n", "the command line names"},
  };
  for (const auto& [text, message] : cases)
    expect_import_refusal({targets(text), server_.url(), "-n1"}, message);
  expect_import_refusal({targets("/a"), server_.url(), "-n1", "--threshold=/b:p99<1s"}, "has no step '/b'");
  EXPECT_THAT(server_.take_requests(), testing::IsEmpty());
}

TEST_F(Importing, AFileOfTheWrongKindIsToldWhatTheFlagTakes) {
  const std::string path = files_.write("file", "local method = 'POST'\n");
  expect_import_refusal({"--scenario", path, server_.url(), "-n1"}, "a scenario is a JSON object");
  expect_import_refusal({"import", path}, "only a HAR file, or curl");
  files_.write("file", "curl 'http://127.0.0.1:1/' -v\n");
  expect_import_refusal({"--targets", path, server_.url(), "-n1"}, "start a URL with http://");
  if (build_setting("HELLO_WITH_LUA") == "ON")
    expect_import_refusal({"--script", path, server_.url(), "-n1"}, "a script is written in Lua");
}

}  // namespace

}  // namespace hello::e2e
