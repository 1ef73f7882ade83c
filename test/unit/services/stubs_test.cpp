#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "base/text.hpp"
#include "services/stubs/stub_set.hpp"
#include "stubs_from_text.hpp"

namespace hello::server::stubs {
namespace {

using namespace std::literals;
using testing::HasSubstr;
using testing::Not;
using HeaderList = std::vector<std::pair<std::string_view, std::string_view>>;

/// The body of the stub that answers `line`, such as `GET /a?b`, or else why none does.
std::string ask(const StubSet& stubs, std::string_view line, std::string_view body = "",
                const HeaderList& headers = {}, std::size_t budget_size = 64 * kMiB) {
  http::Request request;
  request.method = take_until(line, ' ');
  request.path = take_until(line, '?');
  request.query = line;
  request.body = body;
  for (const auto& [name, value] : headers) request.headers.add(name, value);
  http::MemoryBudget budget(budget_size);
  http::MemoryBudget::Share memory(budget);
  Candidate::Scratch scratch;
  Candidate candidate(request, scratch, memory);
  try {
    const Reply* reply = stubs.match(candidate);
    return reply != nullptr ? *reply->body : stubs.explain_miss(candidate);
  } catch (const HttpError& refusal) {
    return std::to_string(refusal.status);
  }
}

StubSet stub_for(std::string_view request) {
  return StubSet(
      stubs_from_text(fmt::format(R"({{"request": {{{}}}, "response": {{"body": "hit"}}}})", request)));
}

void expect_bodies(std::string_view matcher, const std::vector<std::string_view>& matching,
                   const std::vector<std::string_view>& others) {
  const StubSet stubs = stub_for(fmt::format(R"("bodyPatterns": [{{{}}}])", matcher));
  for (const std::string_view body : matching)
    EXPECT_EQ(ask(stubs, "POST /", body), "hit") << matcher << " " << body;
  for (const std::string_view body : others)
    EXPECT_NE(ask(stubs, "POST /", body), "hit") << matcher << " " << body;
}

TEST(Stubs, MatchUrlsInFiveWays) {
  const std::string_view cases[][3] = {
      {R"("url": "/a?b=1")", "GET /a?b=1", "GET /a"},
      {R"("url": "/a")", "PUT /a", "GET /a?b=1"},
      {R"("urlPath": "/a", "method": "get")", "GET /a?b=1", "HEAD /a"},
      {R"("method": "GET_OR_HEAD")", "HEAD /a", "POST /a"},
      {R"("method": "GET_OR_HEAD")", "GET /a", "GET_OR_HEAD /a"},
      {R"("urlPattern": "/a\\?b=[0-9]+")", "GET /a?b=12", "GET /a?b=12x"},
      {R"-("urlPathPattern": "(?i)/ab|/ac")-", "GET /AC?x", "GET /x/ab"},
      {R"("urlPathTemplate": "/a.b/{id}/**")", "GET /a.b/1/c/d", "GET /axb/1/c"},
      {R"("urlPathTemplate": "/{a}/{b}", "pathParameters": {"b": {"equalTo": "x y"}})", "GET /1/x%20y",
       "GET /x%20y/1"}};
  for (const auto& [request, matching, other] : cases) {
    EXPECT_EQ(ask(stub_for(request), matching), "hit") << request;
    EXPECT_NE(ask(stub_for(request), other), "hit") << request;
  }
}

TEST(Stubs, MatchNamedValues) {
  const StubSet query =
      stub_for(R"("queryParameters": {"q": {"equalTo": "a b"}, "debug": {"absent": true}})");
  EXPECT_EQ(ask(query, "GET /?q=x&q=a+b"), "hit");
  EXPECT_NE(ask(query, "GET /?q=a+b&debug"), "hit");
  const StubSet header =
      stub_for(R"("headers": {"accept": {"contains": "xml"}}, "cookies": {"id": {"doesNotMatch": "0"}})");
  EXPECT_EQ(ask(header, "GET /", "", {{"Accept", "a"}, {"ACCEPT", "text/xml"}, {"Cookie", "a=0; id=1"}}),
            "hit");
  EXPECT_NE(ask(header, "GET /", "", {{"Accept", "text/xml"}}), "hit");
  const StubSet form = stub_for(
      R"("formParameters": {"n": {"equalTo": 1}}, "basicAuthCredentials": {"username": "a", "password": "b"})");
  const HeaderList sent = {{"Content-Type", "application/x-www-form-urlencoded"},
                           {"Authorization", "Basic YTpi"}};
  EXPECT_EQ(ask(form, "POST /", "n=1", sent), "hit");
  EXPECT_NE(ask(form, "POST /", "n=1", {sent[0]}), "hit");
  EXPECT_NE(ask(form, "POST /", "n=1", {sent[1]}), "hit");
  const StubSet older_name = stub_for(R"("basicAuth": {"username": "a", "password": "b"})");
  EXPECT_EQ(ask(older_name, "GET /", "", sent), "hit");
  EXPECT_NE(ask(older_name, "GET /"), "hit");
}

TEST(Stubs, MatchText) {
  expect_bodies(R"("equalTo": "aB", "caseInsensitive": true)", {"Ab"}, {"abc", ""});
  expect_bodies(R"("binaryEqualTo": "AP8=")", {"\0\xff"sv}, {"\0"sv});
  expect_bodies(R"("matches": ".*b.*")", {"a\nb\n", "\xff b"}, {"a", ""});
  expect_bodies(R"("doesNotContain": "b")", {"a", ""}, {"abc"});
  expect_bodies(R"("or": [{"absent": true}, {"and": [{"contains": "a"}, {"not": {"contains": "b"}}]}])",
                {"", "a"}, {"ab", "c"});
}

TEST(Stubs, MatchJson) {
  expect_bodies(R"("equalToJson": {"a": [1, 2.50], "b": null})", {R"({"b":null,"a":[1.0,2.5]})"},
                {R"({"a":[1,2.5]})", R"({"a":[2.5,1],"b":null})", R"({"a":[1,2.5],"b":null,"c":1})",
                 R"({"a":["1",2.5],"b":null})", "{", ""});
  expect_bodies(R"("equalToJson": "[9007199254740993]")", {"[9007199254740993]"}, {"[9007199254740992]"});
  expect_bodies(R"("equalToJson": [1, 1, 2], "ignoreArrayOrder": true)", {"[1,2,1]"},
                {"[1,2,2]", "[1,1,2,3]"});
  expect_bodies(R"("equalToJson": {"a": [1]}, "ignoreExtraElements": true)", {R"({"a":[1,2],"b":1})"},
                {R"({"a":[2,1]})"});
  expect_bodies(
      R"("equalToJson": [{"a": 1}, {"a": 1, "b": 2}], "ignoreArrayOrder": true, "ignoreExtraElements": true)",
      {R"([{"a":1,"b":2},3,{"a":1}])"}, {R"([{"a":1,"b":2},{"b":2}])"});
  expect_bodies(
      R"("equalToJson": {"a": "${json-unit.any-number}", "b": "${json-unit.ignore-element}", "c": "${json-unit.regex}x+"})",
      {R"({"a":1,"c":"xx"})", R"({"a":1,"b":[],"c":"x"})"}, {R"({"a":"1","c":"x"})", R"({"a":1,"c":"xy"})"});
}

TEST(Stubs, MatchJsonPaths) {
  const std::string_view shop = R"({"name":"x","none":null,"max":5,"a b":{"n":1},
      "items":[{"n":2,"tag":"Red"},{"n":7,"sale":true,"parts":[{"n":9}]}]})";
  for (const char* path :
       {"$", "$.name", "name", "$['a b'].n", "$.items[1].sale", "$.items[-1].parts", "$.items[*].tag",
        "$.items[0,5]", "$.items[1:].sale", "$..parts[0].n", "$..[?(@.n == 9)]", "$[?(@.name == 'x')]",
        "$.items[?(@.n > $.max && @.sale == true)]", "$.items[?(@.n=='2' || @.x)]", "$.items[?(!@.sale)].tag",
        "$.items[?(@.tag =~ /r.d/i)]", "$[?(@.items.size() == 2)]", "$.items[?(@.x != 1)]"}) {
    expect_bodies(fmt::format(R"("matchesJsonPath": "{}")", path), {shop}, {"", "<a/>"});
  }
  for (const char* path :
       {"$.nome", "$.none", "$.items[2]", "$.items[-3]", "$.items[:1].sale", "$.items.n", "$..x",
        "$.items[?(@.n >= 8)]", "$.items[?(@.n < 7 && (@.sale || @.x))]", "$.items[?(@.tag =~ /R/)]"}) {
    expect_bodies(fmt::format(R"("matchesJsonPath": "{}")", path), {}, {shop});
  }
  expect_bodies(R"("matchesJsonPath": {"expression": "$..n", "equalTo": "9"})", {shop}, {R"({"n":8})"});
  expect_bodies(R"-("matchesJsonPath": {"expression": "$.items.length()", "equalTo": 2})-", {shop},
                {R"({"items":[1]})"});
  expect_bodies(R"("matchesJsonPath": {"expression": "$.a", "contains": "y"})", {R"({"a":["x","y"]})"},
                {R"({"y":1})"});
  expect_bodies(R"("matchesJsonPath": {"expression": "$.items[*].n", "equalToJson": [2, 7]})", {shop},
                {"{}"});
  expect_bodies(R"("matchesJsonPath": {"expression": "$.name", "absent": true})", {"{}"}, {shop, "{"});
}

TEST(Stubs, MatchXml) {
  expect_bodies(
      R"("equalToXml": "<a xmlns='u' x='1' y='2'><b>1</b><b>2</b><c/></a>")",
      {"<?xml version='1.0'?>\n<p:a xmlns:p='u' y='2' x='1'> <p:c></p:c><!-- c --><p:b> 1 "
       "</p:b><p:b><![CDATA[2]]></p:b></p:a>"},
      {"<a x='1' y='2'><b>1</b><b>2</b><c/></a>", "<a xmlns='u' x='1' y='2'><b>2</b><b>1</b><c/></a>",
       "<a xmlns='u' x='1' y='3'><b>1</b><b>2</b><c/></a>", "<a xmlns='u' x='1' y='2'><b>1</b><b>2</b></a>",
       "<!DOCTYPE a><a xmlns='u' x='1' y='2'><b>1</b><b>2</b><c/></a>", "<a"});
}

TEST(Stubs, RefuseBodiesPastTheLimits) {
  const StubSet stubs = stub_for(R"("bodyPatterns": [{"matchesJsonPath": "$..*..*..*..x"}])");
  EXPECT_EQ(ask(stubs, "POST /", "[" + std::string(kMiB, ' ') + "]"), "413");
  EXPECT_EQ(ask(stubs, "POST /", std::string(10'000, '['), {}, 64 * kKiB), "503");
  EXPECT_THAT(ask(stubs, "POST /", std::string(100'000, '[')), HasSubstr("does not match"));
  EXPECT_EQ(ask(stubs, "POST /", std::string(120, '[') + R"({"x":1})" + std::string(120, ']')), "hit");
}

std::string repeated(std::string_view text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

TEST(Stubs, FindUnorderedItemsInALargeArrayWithinTheLimitOnSteps) {
  for (const std::string_view form : {"{},", R"({{"id":{},"a":0}},)"}) {
    std::string items;
    for (int id = 1; id <= 999; ++id) items += fmt::format(fmt::runtime(form), id);
    const StubSet stubs = stub_for(fmt::format(
        R"("bodyPatterns": [{{"equalToJson": [{}-0.0], "ignoreArrayOrder": true, "ignoreExtraElements": true}}])",
        items));
    const std::string start = "[" + repeated(fmt::format(fmt::runtime(form), 5000), 40'000) + items;
    EXPECT_EQ(ask(stubs, "POST /", start + "0]"), "hit");
    EXPECT_THAT(ask(stubs, "POST /", start + "1]"), HasSubstr("does not match"));
  }
  expect_bodies(R"("equalToJson": ["${json-unit.any-number}", 1, 2, [3, 4], 5e0], "ignoreArrayOrder": true)",
                {"[1,2.0,5,[4,3],9]", "[1,1,2,5,[3,4]]"}, {"[1,2,5,[3,3],9]", R"([1,2,"5",[3,4],9])"});
}

TEST(Stubs, RefuseWorkThatGrowsWithTheSquareOfABody) {
  const std::string body =
      R"({"max":1,"items":[)" + repeated("0,", 50'000) + "0]" + repeated(R"(,"":0)", 50'000) + "}";
  EXPECT_EQ(
      ask(stub_for(R"("bodyPatterns": [{"matchesJsonPath": "$.items[?(@ > $.max)]"}])"), "POST /", body),
      "413");
}

TEST(Stubs, CompareListsInAFilter) {
  expect_bodies(R"("matchesJsonPath": "$[?(@.k == ['x', 2] || @.k == [])]")",
                {R"({"k":["x",2.0]})", R"({"k":[]})"}, {R"({"k":["x"]})", R"({"k":"x"})"});
}

TEST(Stubs, OneThatCannotBeServedTakesOnlyWhatMayBeItsOwn) {
  const StubSet stubs(stubs_from_text(R"({"mappings": [
      {"priority": 9, "request": {}, "response": {"body": "fallback"}},
      {"newScenarioState": "a", "requiredScenarioState": "b", "request": {"url": "/soap", "bodyPatterns": [{"contains": "ping"}]}, "response": {"body": "pong"}},
      {"request": {"url": "/soap", "method": "POST", "bodyPatterns": [{"matchesXPath": "/a"}, {"contains": "<"}]}, "response": {}},
      {"request": {"urlPattern": "^/users/?(?!me).*"}, "response": {}},
      {"request": {"url": "/old"}, "response": {"body": "old"}},
      {"request": {"url": "/old"}, "response": {"proxyBaseUrl": "http://a.test"}}]})"));
  EXPECT_EQ(ask(stubs, "POST /soap", "<ping/>"), "pong");
  EXPECT_THAT(ask(stubs, "POST /soap", "<a/>"),
              HasSubstr("m.json: line 4: /mappings/2/request/bodyPatterns/0/matchesXPath"));
  EXPECT_EQ(ask(stubs, "POST /soap", "a"), "fallback");
  EXPECT_EQ(ask(stubs, "PUT /soap", "<a/>"), "fallback");
  EXPECT_THAT(ask(stubs, "GET /users"), HasSubstr("/urlPattern"));
  EXPECT_EQ(ask(stubs, "GET /orders"), "fallback");
  EXPECT_THAT(ask(stubs, "GET /old"), HasSubstr("proxyBaseUrl"));
}

TEST(Stubs, TheLowestPriorityWinsAndThenTheNewest) {
  const StubSet stubs(stubs_from_text(R"({"mappings": [
      {"priority": 1, "request": {"urlPathPattern": "/a.*", "method": "PUT"}, "response": {"body": "urgent"}},
      {"request": {"urlPathPattern": "/a.*"}, "response": {"body": "old pattern"}},
      {"request": {"urlPath": "/a"}, "response": {"body": "plain"}},
      {"request": {"urlPattern": "/a.x"}, "response": {"body": "new pattern"}},
      {"priority": 9, "request": {}, "response": {"body": "fallback"}}]})"));
  EXPECT_EQ(ask(stubs, "PUT /a"), "urgent");
  EXPECT_EQ(ask(stubs, "GET /a"), "plain");
  EXPECT_EQ(ask(stubs, "GET /a?x"), "new pattern");
  EXPECT_EQ(ask(stubs, "GET /ab"), "old pattern");
  EXPECT_EQ(ask(stubs, "GET /b"), "fallback");
}

TEST(Stubs, EachStepOfAScenarioIsTakenOnceAcrossThreads) {
  const StubSet stubs(stubs_from_text(R"({"mappings": [
      {"scenarioName": "s", "requiredScenarioState": "Started", "newScenarioState": "b", "request": {}, "response": {"body": "tick"}},
      {"scenarioName": "s", "requiredScenarioState": "b", "newScenarioState": "Started", "request": {}, "response": {"body": "tock"}}]})"));
  std::atomic<int> ticks = 0;
  std::atomic<int> tocks = 0;
  const auto work = [&] {
    for (int i = 0; i < 2000; ++i) {
      const std::string answer = ask(stubs, "GET /");
      ticks += answer == "tick" ? 1 : 0;
      tocks += answer == "tock" ? 1 : 0;
    }
  };
  std::thread other(work);
  work();
  other.join();
  EXPECT_EQ(ticks, 2000);
  EXPECT_EQ(tocks, 2000);
}

TEST(Stubs, AMissNamesTheNearestStubButNoSecret) {
  const StubSet stubs(stubs_from_text(R"({"mappings": [
      {"name": "users", "request": {"method": "GET", "url": "/api/users"}, "response": {}},
      {"request": {"method": "GET", "url": "/api/orders?page=1"}, "response": {}},
      {"request": {"url": "/me", "headers": {"Authorization": {"equalTo": "Bearer s3cret"}, "X-A": {"equalTo": "1"}}}, "response": {}},
      {"scenarioName": "s", "requiredScenarioState": "later", "request": {"url": "/job"}, "response": {}}]})"));
  EXPECT_EQ(ask(stubs, "POST /api/users"),
            R"(the nearest stub is "users" at m.json:2, but the method is POST, not GET)");
  EXPECT_THAT(ask(stubs, "GET /api/user"),
              HasSubstr("m.json:2, but the path with its query does not match /api/users"));
  EXPECT_THAT(ask(stubs, "GET /api/orders?page=2"), HasSubstr("m.json:3"));
  EXPECT_THAT(
      ask(stubs, "GET /me"),
      HasSubstr(
          R"(the header Authorization does not match, and the header X-A does not match {"equalTo":"1"})"));
  EXPECT_THAT(ask(stubs, "GET /job"), HasSubstr(R"(in the state "Started", not "later")"));
  EXPECT_THAT(ask(stub_for(R"("bodyPatterns": [{"equalToJson": "{\"password\": \"s3cret\"}"}])"), "GET /"),
              Not(HasSubstr("s3cret")));
}

}  // namespace
}  // namespace hello::server::stubs
