#include "scenario_support.hpp"

namespace hello::load::scenario {
namespace {

/// The body of the step `next`, after `capture` has taken `v` from a response, or else why it failed.
std::string sent_after(const std::string& capture, std::string_view body,
                       const std::string& next = R"("body": "=${v}")") {
  const auto workload = workload_of(R"("steps": [{"path": "/", "capture": {"v": )" + capture +
                                    R"(}}, {"path": "/", )" + next + "}]");
  const auto user = workload->make_user(0);
  if (const auto failure = answer(*user, next_request(*user), body)) return failure->mismatch.got;
  return next_request(*user).request->body.excerpt(0, 1000);
}

TEST(ScenarioCaptures, AreDecoded) {
  const auto decode = [](const std::string& how, std::string_view body) {
    return sent_after(R"({"regex": ".+", "decode": )" + how + "}", body);
  };
  EXPECT_EQ(decode(R"("url")", "a%3D+b"), "=a=+b");
  EXPECT_EQ(decode(R"("html")", "?a=\"1\"&amp;b=&#x2B;&eacute;&copy=2"), "=?a=\"1\"&b=+é&copy=2");
  EXPECT_EQ(decode(R"("base64")", "Pz8_Pg"),
            "=??"
            "?>");
  EXPECT_EQ(decode(R"("json")", R"(a\/\u002B\x2d\'")"), "=a/+-'\"");
  EXPECT_EQ(decode(R"(["html", "url", "base64"])", "YQ%3D&#37;3D"), "=a");
  EXPECT_EQ(decode(R"("base64")", "a b"), "a value that cannot be decoded");
  EXPECT_THAT(refusal(R"("steps": [{"path": "/", "capture": {"v": {"json": "", "decode": "hex"}}}])"),
              HasSubstr("base64"));
}

TEST(ScenarioCaptures, APatternTakesAPart) {
  EXPECT_EQ(sent_after(R"-({"header": "Set-Cookie", "regex": "Path=(.*)"})-", ""), "=/");
  EXPECT_EQ(sent_after(R"({"cookie": "id", "regex": "\\d+"})", ""), "=00");
  EXPECT_EQ(sent_after(R"-({"json": "/next", "regex": "page=(\\d+)"})-", R"({"next": "/?page=12&a"})"),
            "=12");
  EXPECT_EQ(sent_after(R"({"header": "ETag", "regex": "x"})", "x"), "a value with no match");
  EXPECT_EQ(sent_after(R"-({"regex": "id.(\\w+)"})-", "\x82id\xa2ok"), "=ok") << "the body is not UTF-8";
}

TEST(ScenarioCaptures, AnObjectGoesIntoJsonAsSuchAndTextStaysText) {
  const std::string capture = R"({"json": "/cart"})";
  const std::string next = R"("json": {"a": "${v}", "b": ["${v}", "is ${v}"], "${v}": 1})";
  EXPECT_EQ(sent_after(capture, R"({"cart": {"n": 1.10}})", next),
            R"({"a":{"n":1.10},"b":[{"n":1.10},"is {\"n\":1.10}"],"{\"n\":1.10}":1})");
  EXPECT_EQ(sent_after(capture, R"({"cart": "[]"})", next), R"({"a":"[]","b":["[]","is []"],"[]":1})");
  EXPECT_EQ(sent_after(capture, R"({"cart": [1, 2]})", R"("body": "[${v}]")"), "[[1,2]]");
  EXPECT_THAT(sent_after(capture, R"({"cart": "[]"})", R"("body": "[${v}]")"), HasSubstr("outside quotes"));
}

TEST(ScenarioCaptures, CellsMayHoldJson) {
  const std::string members = R"("variables": {"row": {"csv": "a.csv", "json": ["Cart"]}},
      "steps": [{"path": "/", "json": {"cart": "${row.cart}", "note": "${row.note}"}}])";
  const auto workload = workload_of(members, {}, {{"a.csv", "cart,note\n\"{\"\"n\"\":1}\",[]\n"}});
  const auto user = workload->make_user(0);
  EXPECT_EQ(next_request(*user).request->body.excerpt(0, 100), R"({"cart":{"n":1},"note":"[]"})");
  EXPECT_THAT(refusal(members, {{"a.csv", "cart,note\n1,a\n{,b\n"}}),
              HasSubstr("line 3: the cell under \"cart\" is not JSON"));
}

TEST(ScenarioCaptures, AreEscapedForTheTypeOfAPart) {
  const std::string next =
      R"("multipart": {"meta": {"value": "{\"t\": \"${v}\"}", "content_type": "application/json"}})";
  EXPECT_THAT(sent_after(R"({"regex": ".+"})", "a\"b", next),
              HasSubstr("name=\"meta\"\r\nContent-Type: application/json\r\n\r\n{\"t\": \"a\\\"b\"}\r\n--"));
  EXPECT_THAT(sent_after(R"({"regex": ".+"})", kMultipartBoundary, next),
              HasSubstr("boundary that separates"));
}

}  // namespace
}  // namespace hello::load::scenario
