#include "base/units.hpp"
#include "scenario_support.hpp"

namespace hello::load::scenario {
namespace {

constexpr const char* kBody = R"({"id": 7, "big": 9007199254740993, "price": 1.5, "name": "zoë", "ok": true,
    "none": null, "items": [{"a/b": 1}, 2], "token": "walrus"})";

/// `passed`, or the failure as `place: expected / got`.
std::string judged(const std::string& expect, std::string_view body = kBody) {
  const auto workload =
      workload_of(R"("variables": {"v": {"list": [7]}}, "steps": [{"path": "/", "expect": )" + expect + "}]");
  EXPECT_TRUE(workload->shared.scenario.steps.at(0).checks_body);
  const auto user = workload->make_user(0);
  const auto failure = answer(*user, next_request(*user), body);
  if (!failure) return "passed";
  EXPECT_EQ(failure->cause, "body_mismatch");
  return std::string(failure->place) + ": " + failure->mismatch.expected + " / " + failure->mismatch.got;
}

TEST(ScenarioChecks, JsonConditionsThatHoldPass) {
  for (
      const std::string check : {
          R"("/id": 7.0, "/big": 9007199254740993, "/price": 1.5, "/name": "zoë", "/ok": true, "/none": null)",
          R"("/id": "${v}", "/items": [{"a/b": 1}, 2], "/items/0": {"equals": {"a/b": 1}})",
          R"("/id": {"min": 7, "max": 7}, "/name": {"length": 3}, "/items": {"min_length": 2, "max_length": 2})",
          R"("/none": {"exists": true}, "/items/2": {"exists": false}, "/id/x": {"exists": false}, "": {"length": 8})",
      }) {
    EXPECT_EQ(judged(R"({"json": {)" + check + "}}"), "passed");
  }
}

TEST(ScenarioChecks, AFailureShowsThePlaceExpectedAndGot) {
  const std::pair<std::string, const char*> cases[] = {
      {R"("/id": 8)", "/id: 8 / 7"},
      {R"("/id": "7")", R"(/id: "7" / 7)"},
      {R"("/price": "${v}")", R"(/price: "7" / 1.5)"},
      {R"("/big": 9007199254740992)", "/big: 9007199254740992 / 9007199254740993"},
      {R"("/ok": false)", "/ok: false / true"},
      {R"("/nil": null)", "/nil: null / nothing"},
      {R"("/id": {"min": 7.5})", "/id: a number of at least 7.5 / 7"},
      {R"("/id": {"min": 1, "max": 6})", "/id: a number of at most 6 / 7"},
      {R"("/name": {"max": 1})", R"(/name: a number of at most 1 / "zoë")"},
      {R"("/name": {"min_length": 4})", R"(/name: a length of at least 4 / a length of 3 in "zoë")"},
      {R"("/name": {"length": 2})", R"(/name: a length of 2 / a length of 3 in "zoë")"},
      {R"("/id": {"max_length": 4})", "/id: a length of at most 4 / 7"},
      {R"("/items": [])", R"(/items: an array of length 0 / a length of 2 in [{"a/b":1},2])"},
      {R"("/items": [{"a/b": 3}, 2])", "/items/0/a~1b: 3 / 1"},
      {R"("/x": {"exists": true})", "/x: a value / nothing"},
      {R"("/none": {"exists": false})", "/none: nothing / null"},
      {R"("/key": "size")", R"(/key: "size" / nothing)"},
      {R"("/token": "zebra")", "/token: *** / ***"},
  };
  for (const auto& [check, shown] : cases) EXPECT_EQ(judged(R"({"json": {)" + check + "}}"), shown);
}

TEST(ScenarioChecks, ABodyThatCannotBeJudgedFails) {
  const std::string absent = R"({"json": {"/error": {"exists": false}}})";
  EXPECT_EQ(judged(absent, "<html>"), ": a JSON body / 6 B '<html>'");
  EXPECT_THAT(judged(absent, ""), HasSubstr("a JSON body"));
  EXPECT_THAT(judged(absent, "{}" + std::string(kMiB, ' ')), HasSubstr("limit of 1 MiB"));
}

TEST(ScenarioChecks, PatternsCheckAndCapture) {
  EXPECT_EQ(judged(R"({"body_matches": "\"id\": ?7,"})"), "passed");
  EXPECT_EQ(judged(R"({"body_matches": "^b+$"})", "abb"), ": a body matching '^b+$' / 3 B 'abb'");
  const auto workload = workload_of(R"j("steps": [
      {"path": "/", "capture": {"a": {"regex": "value=\"([^\"]+)\""}, "b": {"regex": "[0-9]+"}}}, {"path": "/${a}/${b}"}])j");
  const auto user = workload->make_user(0);
  visit(*user, "\xff<input value=\"x y\"> 42");
  EXPECT_EQ(visit(*user), "/x%20y/42");
  EXPECT_EQ(answer(*user, next_request(*user), "42").value().mismatch.got, "a body with no match");
}

TEST(ScenarioChecks, ChecksThatCouldNotWorkAreRefused) {
  const std::pair<std::string, const char*> cases[] = {
      {R"("expect": {"json": {}})", "would check nothing"},
      {R"("expect": {"json": {"$.id": 1}})", "write a JSON pointer"},
      {R"("expect": {"json": {"/a~b": {"exists": false}}})", "write ~ as ~0"},
      {R"("expect": {"json": {"/${v}": {"exists": false}}})", "takes no variables"},
      {R"("expect": {"json": {"/a": {}}})", "give a condition"},
      {R"("expect": {"json": {"/a": {"minlength": 1}}})", R"(did you mean "min_length"?)"},
      {R"("expect": {"json": {"/a": {"min": 2, "max": 1}}})", "min is greater than max"},
      {R"("expect": {"body_matches": "a("})", "not a regular expression"},
      {R"j("capture": {"a": {"regex": "(a)(b)"}})j", "one group"},
      {R"("retry": {"every": "1s"})", R"("for" is missing)"},
      {R"("think": "100..300ms")", "shorter time first"},
      {R"("url": "/")", "not both"},
  };
  for (const auto& [member, cause] : cases)
    EXPECT_THAT(refusal(R"("steps": [{"path": "/", )" + member + "}]"), HasSubstr(cause));
}

TEST(ScenarioUrl, IsResolvedAgainstThePreviousRequestAndStaysOnTheOrigin) {
  http::ClientRequest common;
  common.headers.add("Host", "named.test");
  const auto workload = workload_of(R"("steps": [{"path": "/a/list?p=1", "capture": {"next": {"json": "/0"}}},
      {"url": "${next}"}])",
                                    common);
  const auto user = workload->make_user(0);
  const std::pair<std::string, const char*> followed[] = {{"?p=2&q=a%20b", "/a/list?p=2&q=a%20b"},
                                                          {"../b c\\r\\nX:#top", "/b%20c%0D%0AX:"},
                                                          {"http://SITE:81/c", "/c"},
                                                          {"//named.test/d", "/d"}};
  for (const auto& [url, target] : followed) {
    visit(*user, "[\"" + url + "\"]");
    EXPECT_EQ(visit(*user), target);
  }
  for (const std::string url :
       {"http://site/", "https://site:81/", "//other:81/", "http://site:81@other/", "mailto:a"}) {
    const PreparedRequest prepared = next_request(*user);
    ASSERT_EQ(prepared.step, 0) << url;
    EXPECT_EQ(answer(*user, prepared, "[\"" + url + "\"]").value().cause, "capture");
  }
  EXPECT_EQ(next_request(*user).step, 0);
}

TEST(ScenarioUrl, AnOriginThatTheFileSpellsOutGetsNoCredentialsOfTheCommandLine) {
  http::ClientRequest common;
  for (const char* name : {"Host", "Authorization", "Accept"}) common.headers.add(name, "given");
  const auto workload = workload_of(R"("variables": {"u": {"csv": "f", "order": "sequence"}}, "steps": [
      {"url": "${u.link}", "headers": {"X-Token": "own"}, "capture": {"id": {"json": ""}}},
      {"url": "https://api/${id}"}])",
                                    common, {{"f", "link\n//other/\n/a"}});
  EXPECT_EQ(workload->shared.scenario.origins.size(), 3U);
  const auto user = workload->make_user(0);
  const PreparedRequest elsewhere = next_request(*user);
  EXPECT_EQ(workload->shared.scenario.origins[elsewhere.origin].host, "other");
  EXPECT_EQ(elsewhere.request->headers.lines(), "Host: other\r\nX-Token: own\r\nAccept: given\r\n");
}

TEST(ScenarioUrl, OneThatCannotBeKnownOrLoadedIsRefused) {
  EXPECT_THAT(refusal(R"("variables": {"n": {"range": [1, 9]}}, "steps": [{"url": "http://host${n}/"}])"),
              HasSubstr("known before the run"));
  EXPECT_THAT(refusal(R"("variables": {"u": {"csv": "f"}}, "steps": [{"url": "${u.link}"}])",
                      {{"f", "link\n/a\nftp://other/"}}),
              HasSubstr("f, line 3"));
}

}  // namespace
}  // namespace hello::load::scenario
