// What real curl sends, beside what the scenario that was imported from the same command sends.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "base/regex.hpp"
#include "base/text.hpp"
#include "support/importing.hpp"

namespace hello::e2e {
namespace {

using nlohmann::json;
using testing::HasSubstr;

void replace_all(std::string& text, std::string_view old, std::string_view with) {
  for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += with.size())
    text.replace(at, old.size(), with);
}

/// The lines of its header in any order, and its body, without what each client chooses for itself.
std::multiset<std::string> essence_of(std::string request) {
  if (const auto boundary = Regex("boundary=(\\S+)").extract(request))
    replace_all(request, std::string(*boundary), "cut");
  const std::size_t end = request.find("\r\n\r\n");
  std::multiset<std::string> lines{"body: " + request.substr(end + 4)};
  const Regex own(
      "(?i)User-Agent: (curl|hello).*|Accept: \\*/\\*|(Content-Length|Expect|Accept-Encoding):.*");
  for (const std::string_view line : split(std::string_view(request).substr(0, end), '\n')) {
    if (!own.matches(line)) lines.emplace(line);
  }
  return lines;
}

TEST_F(Importing, EachFlagOfCurlSendsWhatCurlSends) {
  REQUIRE_PROGRAM("curl");
  for (const char* file : {"a.json", "b c.txt", "d.svg"}) files_.write(file, "[1]");
  std::string commands;
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): long commands take two lines.
  const std::vector<std::string> cases = {
      "--url URL/a/../b/./c",
      "--path-as-is URL/a/../b",
      "-g 'URL/a?b[0]={c}|d^'",
      "'URL/a?b\\[0\\]=1#top'",
      "-X DELETE URL/",
      "--request GET -d a=1 URL/",
      "-I URL/",
      "-X OPTIONS --head URL/",
      "-IG -d a=1 URL/",
      "--get -d 'a=1|2' --data-urlencode 'b=&' 'URL/?c'",
      "URL/ -H 'A: 1' --header 'B;' -H 'Accept-Language: de' -H 'If-None-Match: \"x\"' -H 'Cache-Control: "
      "no-cache' -H 'Host: shop'",
      "URL/ -A one --user-agent two -e 'http://a/;auto'",
      "URL/ -H 'Referer: a' --referer b -r 5",
      "URL/ --range 1-2,4-5 -H 'Connection: close'",
      "URL/ --basic -u nobody:x --user ann:hunter2",
      "URL/ --oauth2-bearer hunter3",
      "URL/ -b id=hunter2 --cookie-jar jar",
      "URL/ --cookie jar -c jar",
      "URL/ -d ''",
      "URL/ -d a=1 --data b=2 --data-ascii a=3",
      "URL/ -d 'a=100%'",
      "URL/ -d 'a b' -H 'Content-Type:'",
      "URL/ --data-raw @a=1 -H 'Content-Type: a/b'",
      "URL/ --data-binary @a.json",
      "URL/ -d @a.json -H 'Content-Type: application/json'",
      "URL/ --data-urlencode 'a=b&c' --data-urlencode =d/ --data-urlencode e/",
      "URL/ -d '{\"auth\": {\"kind\": 1}, \"token\": null}'",
      "URL/ -d '{\"password\":\"a/\\\"b\"}'",
      "URL/ --json '{\"a\":' --json '1}'",
      R"(URL/ --json '{"a": 1, "u": "\u00e9\/", "n": [true, -1.50e3]}')",
      R"(URL/ --json '{ "é\"": null, "password" : "a/\"b", "b": "\u0041" }')",
      "URL/ -H 'Content-MD5: a' -d 'a=b+c%7e'",
      "URL/ --data-raw @a.json",
      R"("URL/a/$PART?b=$ENCODED" -d "x=$ENCODED" --data-urlencode "y=$ENCODED")",
      R"(URL/ -d "$FIELDS" -H "Cookie: $COOKIES")",
      R"(URL/ -d "$PART=1")",
      R"(URL/ --json "$OBJECT")",
      R"(URL/ --json "{\"a\": $OBJECT, \"b\": \"$QUOTED\"}")",
      "URL/ --json @a.json -H 'Accept: a/b'",
      "URL/up -T a.json",
      "URL/up/ --upload-file 'b c.txt'",
      "URL/ -d a=1 -H 'Transfer-Encoding: chunked'",
      "URL/ -F a=1 --form 'b= 2 ' -F 'c=\"x;\\\"y\"' --form-string 'd=@e;type=f' -F e=",
      "URL/ -F 'a={\"b\": 1};type=application/json' -F 'c=d;type=text/plain;charset=utf-8' -F "
      "'e=f;filename=g.html'",
      "URL/ -F a=@a.json -F 'b=@b c.txt' -F c=@d.svg -F 'd=@a.json;type=a/b;filename=\"e;f\"' -F "
      "'e=@a.json;filename=x.png'",
      "URL/ -L --location --compressed -k --insecure --http1.1 -sSvifN# --silent --show-error --verbose "
      "--include --no-buffer --no-progress-meter --progress-bar",
      "URL/ --fail-with-body -o out -D head -w '' -m 20 --connect-timeout 20",
      "URL/out -O --fail --dump-header head --write-out '' --max-time 20"};
  // NOLINTEND(bugprone-suspicious-missing-comma)
  for (const std::string& each : cases) commands += "curl " + each + "\n";
  replace_all(commands, "URL", server_.url(""));
  const Arguments variables{"PART=v1/x",        "ENCODED=a%20b+c",    "FIELDS=a=1&b=2",
                            "COOKIES=a=1; b=2", R"(OBJECT={"k": 1})", R"(QUOTED=\"\n)"};
  run(Arguments{"env", "-C", files_.path()} + variables + Arguments{"bash", "-c", commands});
  const std::vector<std::string> from_curl = server_.take_requests();
  ASSERT_EQ(from_curl.size(), cases.size());

  const Outcome imported = run_performance({"import", "-"}, commands);
  ASSERT_EQ(imported.status, 0) << imported;
  const LoadRun replay =
      Load({"--scenario=" + files_.write("s.json", imported.out), server_.url(), "-c1",
            fmt::format("-n{}", cases.size())},
           Arguments{"env", "SCENARIO_ID=hunter2", "SCENARIO_TOKEN=hunter3", "SCENARIO_PASSWORD=a/\"b",
                     "SCENARIO_BASE64_OF_USER_PASSWORD=" + to_base64("ann:hunter2")} +
               variables)
          .wait();
  const std::vector<std::string> from_scenario = server_.take_requests();
  ASSERT_EQ(from_scenario.size(), cases.size()) << replay << imported;
  for (std::size_t i = 0; i < cases.size(); ++i)
    EXPECT_EQ(essence_of(from_scenario[i]), essence_of(from_curl[i])) << cases[i];
}

TEST_F(Importing, CurlsFlagsForTheWayToTheServerBecomeThoseOfTheRun) {
  const Outcome imported = run_performance({"import", "-"},
                                           "curl localhost:1 -A '' --http2 --http2-prior-knowledge --cacert "
                                           "a -E b --key c -x d --unix-socket e --resolve f --connect-to g");
  EXPECT_THAT(imported.err,
              HasSubstr("--ca_cert=FILE --client_cert=FILE --client_key=FILE --connect_to=HOST:PORT --http2 "
                        "--proxy=URL --unix_socket=FILE -H User-Agent: "));
}

TEST_F(Importing, ARedirectThatCurlFollowsAnotherWayIsPointedOut) {
  EXPECT_THAT(run_performance({"import", "-"}, "curl -L -X POST localhost:1/a").err,
              HasSubstr("POST /a differs from curl if it gets a 301, 302 or 303"));
  EXPECT_THAT(run_performance({"import", "-"}, "curl -L -d a localhost:1/a").err,
              testing::Not(HasSubstr("differs")));
}

TEST_F(Importing, AShellsVariableCannotBreakARequestsFraming) {
  const std::string scenario = files_.write(
      "s.json", run_performance({"import", "-"}, R"(curl "localhost:1/$A" -H "Cookie: $B")").out);
  for (const char* variable : {"A=a b", "A=a#b", "B=a\r\nb: c"}) {
    const Outcome tried = run({"env", "A=a", "B=b", variable, performance_program(), "try",
                               "--scenario=" + scenario, server_.url()});
    EXPECT_EQ(tried.status, 2) << tried;
    EXPECT_THAT(tried.err, HasSubstr("cannot stand here"));
  }
}

TEST_F(Importing, WhatCurlWouldSendOtherwiseIsRefused) {
  for (const auto& [command, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"curl ^\"localhost^\" -d 'a'", "both cmd and bash"},
           {"curl localhost -T $FILE", "a variable cannot"},
           {"curl localhost -u ann", "would ask for the password"},
           {"curl localhost -F 'a=b;c'", "--form-string"},
           {"curl localhost -F a=@b,c", "only one value or file"},
           {"curl localhost -F a=b -H 'Content-Type: multipart/mixed'", "only as multipart/form-data"},
           {"curl localhost -d a -r 1-2", "Content-Range"},
           {"curl 'localhost/{id}'", "curl makes many URLs"},
           {"curl.exe --request POST `\n  --url 'localhost'", "PowerShell"},
           {"$session = New-Object Microsoft.PowerShell.Commands.WebRequestSession\n",
            "written for PowerShell"},
           {"Invoke-WebRequest -Uri \"http://localhost\"", "written for PowerShell"}}) {
    expect_import_refusal({"import", "-"}, message, command);
  }
}

TEST_F(Importing, EachFormThatBrowsersWroteForCmdGivesTheSameBody) {
  const auto body_of = [](const std::string& quoted) {
    const Outcome imported = run_performance(
        {"import", "-"}, "curl \"http://localhost/\" -H \"Content-Type: a/b\" --data-raw " + quoted + "\r\n");
    return imported.status == 0 ? json::parse(imported.out)["steps"][0]["body"].get<std::string>()
                                : imported.err;
  };
  for (const char* quoted : {R"("<a ""b\\c"" 5"%"20 ^ $d & `e`>")",            // Both, at first.
                             R"("<a ""b\\c"" 5"%"20 ^ `$d & ``e``>")",         // Firefox, later.
                             R"("^<a ^\^"b^\^\c^\^" 5^%^20 ^^ ^$d & `e`^>")",  // Chrome, with plain quotes.
                             R"(^"^<a ^\^"b^\^\c^\^" 5^%^20 ^^ ^$d ^& `e`^>^")",  // Chrome, now.
                             R"(^"^<a \"b\\c\" 5^%^20 ^^ \$d & \`e\`^>^")"}) {    // Firefox, now.
    EXPECT_EQ(body_of(quoted), R"(<a "b\c" 5%20 ^ $d & `e`>)") << quoted;
  }
  for (const char* quoted : {"\"a\"^\r\n\"b\"", "\"a\"^\r\n\r\n\"b\"", "^\"a^\r\n\r\nb^\""})
    EXPECT_EQ(body_of(quoted), "a\nb") << quoted;
  EXPECT_EQ(body_of(R"("""a"" """"")"), R"("a" "")");
  EXPECT_EQ(body_of("^\n  \"\\\"%ITEM%\\\" ^a\""), "\"${item}\" ^a");
  EXPECT_EQ(body_of(R"("$filter" -H "Sec-Fetch-Mode: cors")"), "$filter");
  EXPECT_EQ(body_of(R"("$ITEM""s")"), "${item}s") << "this one is for bash";
}

}  // namespace
}  // namespace hello::e2e
