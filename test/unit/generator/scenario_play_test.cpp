#include "scenario_support.hpp"

namespace hello::load::scenario {
namespace {

TEST(ScenarioPlay, EscapesAValueForWhereItStands) {
  const auto workload = workload_of(R"("variables": {"v": {"list": ["a/ \"<&"]}}, "steps": [
      {"path": "/${v}?q=${v}", "json": {"k": "${v}", "plain": "$${v}"}},
      {"path": "/", "body": "<a>${v}</a>"},
      {"path": "/", "headers": {"Content-Type": "application/x-www-form-urlencoded"}, "body": "k=${v}"}])");
  const auto user = workload->make_user(0);
  const http::ClientRequest& first = *next_request(*user, 0).request;
  EXPECT_EQ(first.target, "/a%2F%20%22%3C%26?q=a%2F%20%22%3C%26");
  EXPECT_EQ(first.body.piece(0), R"({"k":"a/ \"<&","plain":"${v}"})");
  EXPECT_EQ(next_request(*user, 1).request->body.piece(0), "<a>a/ &#x22;&#x3C;&#x26;</a>");
  EXPECT_EQ(next_request(*user, 2).request->body.piece(0), "k=a%2F%20%22%3C%26");
}

TEST(ScenarioPlay, CommonHeadersYieldToTheStepAndThePathIsAPrefix) {
  http::ClientRequest common{"GET", "/api/?k=1"};
  common.headers.add("A", "${not a variable}");
  common.headers.add("B", "common");
  const auto workload = workload_of(R"("steps": [{"path": "/x y?z", "headers": {"b": "own"}}])", common);
  const auto user = workload->make_user(0);
  const http::ClientRequest& request = *next_request(*user, 0).request;
  EXPECT_EQ(request.target, "/api/x%20y?z&k=1");
  EXPECT_EQ(request.headers.lines(), "b: own\r\nA: ${not a variable}\r\n");
}

TEST(ScenarioPlay, AMixFollowsItsWeightsAndItsUser) {
  const auto workload =
      workload_of(R"("order": "mix", "variables": {"r": {"range": [1, 3]}, "n": {"counter": 5}},
      "steps": [{"path": "/${r}", "weight": 3}, {"path": "/${n}"}])");
  const auto choices = [&](std::uint64_t index) {
    const auto user = workload->make_user(index);
    std::vector<std::size_t> steps;
    std::set<std::string> drawn;
    for (std::uint64_t number = 0; number < 4000; ++number) {
      const PreparedRequest prepared = next_request(*user, number);
      steps.push_back(prepared.step);
      if (prepared.step == 0) {
        drawn.insert(prepared.request->target);
      } else {
        EXPECT_EQ(prepared.request->target, "/" + std::to_string(number + 5));
      }
    }
    EXPECT_THAT(drawn, testing::ElementsAre("/1", "/2", "/3"));
    return steps;
  };
  EXPECT_NEAR(static_cast<double>(std::ranges::count(choices(0), 0U)), 3000, 120);
  EXPECT_EQ(choices(1), choices(1));
  EXPECT_NE(choices(1), choices(2));
}

TEST(ScenarioPlay, NumbersAreSentWithTheirDigits) {
  const auto workload = workload_of(R"("variables": {"v": {"list": [2.50]}}, "steps": [
      {"path": "/in", "capture": {"n": {"json": "/é/0"}}}, {"path": "/${n}/${v}", "json": [49.90, 1e3]}])");
  const auto user = workload->make_user(0);
  for (const std::string number :
       {"1.10", "-0.0", "1E5", "1234567890123456789", "123456789012345678901234"}) {
    for (const char* name : {"é", "\\u00e9"}) {
      visit(*user, std::string("{\"") + name + "\": [ " + number + " ]}");
      const PreparedRequest use = next_request(*user);
      EXPECT_EQ(use.request->target, "/" + number + "/2.50");
      EXPECT_EQ(use.request->body.piece(0), "[49.90,1e3]");
      EXPECT_FALSE(answer(*user, use, ""));
    }
  }
}

TEST(ScenarioPlay, ABodyThatNamesAFileIsRefused) {
  EXPECT_THAT(refusal(R"("steps": [{"path": "/", "body": "@order.json"}])", {{"order.json", "{}"}}),
              HasSubstr(R"(write "body_file": "order.json")"));
}

TEST(ScenarioPlay, AFailedCaptureStartsTheRoundAnew) {
  const auto workload = workload_of(R"("steps": [
      {"path": "/in", "capture": {"t": {"json": "/a/0"}, "c": {"cookie": "id"}, "e": {"header": "ETag"}}},
      {"path": "/${c}/${e}", "headers": {"T": "${t}"}}])");
  const auto user = workload->make_user(0);
  EXPECT_FALSE(answer(*user, next_request(*user, 0), R"({"a": ["tok"]})"));
  const PreparedRequest use = next_request(*user, 1);
  EXPECT_EQ(use.request->target, "/c00kie/v7");
  EXPECT_EQ(use.request->headers.find("T"), "tok");
  EXPECT_THAT(user->secrets(), testing::IsSupersetOf({"tok", "c00kie"}));
  for (const char* body :
       {"no JSON", "{}", R"({"a": [""]})", R"({"a": [null]})", R"({"a": ["x\r\nB: y"]})"}) {
    const PreparedRequest prepared = next_request(*user, 2);
    ASSERT_EQ(prepared.step, 0) << body;
    EXPECT_EQ(answer(*user, prepared, body).value().cause, "capture");
  }
  EXPECT_EQ(next_request(*user, 3).step, 0);
  EXPECT_EQ(next_request(*user, 4).step, 0);
}

TEST(ScenarioFile, WholeNumbersMayHaveAPoint) {
  const Scenario scenario =
      read_scenario(R"({"format": 1.0, "steps": [{"path": "/", "expect": {"status": 404.0}}]})", {});
  EXPECT_EQ(scenario.steps.at(0).statuses.at(0).text(), "404");
}

TEST(ScenarioFile, AMistakeNamesThePlaceAndTheFix) {
  const std::string values = R"("variables": {"user": {"list": ["1", "a\nb", ".."]}}, )";
  std::string many_steps = R"("steps": [{})";
  for (int i = 0; i < 100; ++i) many_steps += ",{}";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"\n\"steps\": [,]", "line 2: not valid JSON at column 11"},
      {R"("steps": [{"path": "/", "haeders": {}}])",
       R"(/steps/0/haeders: unknown member; did you mean "headers"?)"},
      {R"("steps": [{}, {"path": "/", "path": "/"}])", "/steps/1/path: this member is given twice"},
      {R"("steps": [{}])", R"(/steps/0: "path" is missing)"},
      {R"("steps": [{"path": "/", "weight": 2}])", R"(needs "order": "mix")"},
      {R"("steps": [{"path": "/", "expect": {"status": 99}}])",
       "/steps/0/expect/status: must be a whole number from 100 to 599"},
      {R"("steps": [{"path": "/${t}", "capture": {"t": {"json": "/t"}}}])", "earlier capture"},
      {values + R"("steps": [{"path": "/${usr}"}])", R"(did you mean "user"?)"},
      {values + R"("steps": [{"path": "/${user}"}])", "value 3 of ${user} cannot stand here"},
      {values + R"("steps": [{"path": "/", "headers": {"A": "${user}"}}])", "line break"},
      {values + R"("steps": [{"path": "/", "body": "[${user}]"}])", "outside quotes"},
      {R"("steps": )" + std::string(100'000, '['), "limit of 64 levels"},
      {many_steps + "]", "more entries than the limit of 100"},
  };
  for (const auto& mistake : cases) {
    EXPECT_THAT([&] { workload_of(mistake.first); },
                testing::ThrowsMessage<UsageError>(HasSubstr(mistake.second)));
  }
}

}  // namespace
}  // namespace hello::load::scenario
