#include <gmock/gmock.h>

#include "json/document.hpp"

namespace hello::json {
namespace {

/// The error of parsing `text` and then reading it.
std::string error_of(std::string_view text, const std::function<void(const Node&)>& read = nullptr,
                     const Rules& rules = {}) {
  try {
    const Document document(text, rules);
    if (read) read(document.root());
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Json, KeepsDigitsAndTheOrderOfMembers) {
  const std::string text =
      R"({"z":[1.10,49.90,-0,1E+2,0.1000000000000000055,1234567890123456789,-123456789012345678901234567890],)"
      R"("a":{"":null,"t":true},"s":"é\t\"\\\u0001","e":[{},[]]})";
  EXPECT_EQ(parse(text).dump(), text);
  EXPECT_EQ(parse(parse(text).laid_out(30)).dump(), text);
}

TEST(Json, WritesWhatIsBuilt) {
  Value value;
  value.set("n", integer(1));
  value.set("list", array({string("a\xff"), boolean(false)}));
  value.set("n", integer(-2));
  EXPECT_EQ(value.dump(), "{\"n\":-2,\"list\":[\"a\xef\xbf\xbd\",false]}");
  EXPECT_EQ(value.laid_out(80), "{\n  \"n\": -2,\n  \"list\": [\"a\xef\xbf\xbd\", false]\n}");
}

TEST(Json, FollowsPointers) {
  const Value value = parse(R"({"a/b": [0, {"~": 7}], "": 1})");
  EXPECT_EQ(value.at("/a~1b/1/~0")->text, "7");
  EXPECT_EQ(value.at("/")->text, "1");
  for (const char* nowhere : {"/a", "/a~1b/2", "/a~1b/x", "/a~1b/0/0"}) EXPECT_EQ(value.at(nowhere), nullptr);
}

TEST(Json, ComparesNumbersByValue) {
  const auto same = [](const char* a, const char* b) { return is_same_number(parse(a), parse(b)); };
  EXPECT_TRUE(same("1", "1.0"));
  EXPECT_TRUE(same("0", "-0"));
  EXPECT_FALSE(same("12345678901234567890123", "12345678901234567890124"));
}

TEST(JsonErrors, NameTheLineAndThePlace) {
  const std::string text = "{\"a\": [1,\n 2,\n {\"b\": 1.5\n}]}";
  const auto third = [](const Node& root) { return root["a"].elements()[2]; };
  EXPECT_EQ(error_of(text, [&](const Node& root) { third(root)["b"].count(0, 9); }),
            "line 3: /a/2/b: must be a whole number from 0 to 9");
  EXPECT_EQ(error_of(text, [&](const Node& root) { third(root)["c"]["d"].text(); }),
            R"(line 3: /a/2: "c" is missing)");
  EXPECT_EQ(error_of(text, [](const Node& root) { root["a"].elements(2); }),
            "line 1: /a: has more entries than the limit of 2");
  EXPECT_EQ(error_of(R"({"nmae": 1})", [](const Node& root) { root.allow_only({"name"}); }),
            R"(/nmae: unknown member; did you mean "name"?)");
}

TEST(JsonErrors, SayWhyATextIsNotJsonAndQuoteNothing) {
  EXPECT_EQ(error_of("{\n\"password\": \"hunter2", nullptr, {.advice = "mend it"}),
            "line 2: not valid JSON at column 20: invalid string: missing closing quote; mend it");
  EXPECT_THAT(error_of("[1e999]"), testing::HasSubstr("the number is too large"));
  EXPECT_THAT(error_of(""), testing::HasSubstr("unexpected end of input"));
  EXPECT_THAT(error_of(std::string_view("{}\0x", 4)), testing::HasSubstr("zero byte"));
  EXPECT_EQ(error_of(std::string(100'000, '[')), "nested deeper than the limit of 128 levels");
}

TEST(JsonErrors, OfJsonInsideAStringNameThatString) {
  const auto read_inner = [](const Node& root) { root["a"].blame([&] { parse(root["a"].text()); }); };
  EXPECT_THAT(error_of("{\n\"a\": \"[1,\"}", read_inner), testing::StartsWith("line 2: /a: not valid JSON"));
}

TEST(JsonRules, DecideOnCommentsRepeatsAndNull) {
  EXPECT_FALSE(try_parse("[] // note"));
  EXPECT_TRUE(try_parse("[] // note", {.allows_comments = true}));
  const std::string repeated = R"({"o": {"a": 1, "a": null}})";
  EXPECT_EQ(error_of(repeated, nullptr, {.allows_repeats = false}),
            "/o/a: this member is given twice; keep one");
  EXPECT_TRUE(Document(repeated).root()["o"].find("a"));
  EXPECT_FALSE(Document(repeated, {.null_is_missing = true}).root()["o"].find("a"));
}

TEST(JsonDocument, HandsOverEachEntryOfALargeFileAndDropsIt) {
  std::vector<std::string> taken;
  const Document document(R"({"log": {"pages": [{"n": 0}], "entries": [{"n": 1, "x": [{}]}, {"n": 2}]}})", {},
                          {"log", "entries"}, [&](const Node& entry) { taken.push_back(entry["n"].text()); });
  EXPECT_THAT(taken, testing::ElementsAre("1", "2"));
  EXPECT_EQ(document.root().value().dump(), R"({"log":{"pages":[{"n":0}],"entries":[{},{}]}})");
}

}  // namespace
}  // namespace hello::json
