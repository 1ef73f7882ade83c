#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/errors.hpp"
#include "sample_events.hpp"
#include "workloads/chat/chat_bodies.hpp"
#include "workloads/chat/chat_reader.hpp"

namespace hello::load {
namespace {

using namespace std::literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

TEST(EventParser, FindsTheSameEventsWhereverTheStreamIsSplit) {
  const std::string_view stream =
      "\xEF\xBB\xBF"
      "data: one\r\n\r\n"
      ": comment\revent: tick\rid: 7\rdata:two\rdata\rdata:  three\r\r"
      "event: forgotten\nretry: 10\nDATA: no\n\n"
      "id: a\0b\ndata: caf\xC3\xA9: 4\n\n"
      "id: 8\n\n"
      "data: unfinished\n"sv;
  for (std::size_t split = 0; split <= stream.size(); ++split) {
    EventParser parser;
    std::vector<std::string> events;
    for (std::string_view piece : {stream.substr(0, split), stream.substr(split)}) {
      while (const auto event = parser.next(piece))
        events.push_back(
            fmt::format("{}|{}|{}", event->type, event->id.value_or("-"), event->data.value_or("-")));
    }
    EXPECT_THAT(events, ElementsAre("|-|one", "tick|7|two\n\n three", "|-|caf\xC3\xA9: 4", "|8|-")) << split;
    EXPECT_TRUE(parser.is_inside_event());
    EXPECT_EQ(parser.error(), "");
  }
}

/// The cause for which a whole stream fails, or `valid`.
std::string_view verdict(EventReader&& reader, std::string_view stream) {
  reader.reset();
  reader.read(stream);
  return reader.fault(/*has_ended=*/true).value_or(CheckFailure{"valid"}).cause;
}

TEST(EventReader, NamesWhatIsWrongWithTheIds) {
  for (const auto& [ids, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {"41 42 43", "valid"},
           {"1 3", "valid"},
           {"4 5 7 8 12", "valid"},
           {"1 2 2 3", "duplicate"},
           {"1 2 3 1", "duplicate"},
           {"1 3 2 4", "out_of_order"},
           {"1 3 4 5 2", "out_of_order"},
           {"2 1 3", "out_of_order"},
           {"10 20 30", "valid"},
           {"10 20 20", "duplicate"},
           {"10 20 30 25", "out_of_order"},
           {"1700000000 1700000001 1700000005", "valid"},
           {"1700000005 1700000001", "out_of_order"},
           {"a b c", "valid"},
           {"a b b", "duplicate"},
           {"", "missing"}}) {
    EXPECT_EQ(verdict(EventReader(std::nullopt), with_ids(ids)), cause) << ids;
  }
}

TEST(EventReader, JudgesIdsAsItIsAsked) {
  const auto judge = [](EventIds rule, const char* ids) {
    return verdict(EventReader(std::nullopt, rule), with_ids(ids));
  };
  EXPECT_EQ(judge(EventIds::kConsecutive, "41 42 43"), "valid");
  for (const char* ids : {"1 3", "10 20 30", "1700000000 1700000002"})
    EXPECT_EQ(judge(EventIds::kConsecutive, ids), "missing") << ids;
  EXPECT_EQ(judge(EventIds::kConsecutive, "1 3 2"), "out_of_order");
  EXPECT_EQ(judge(EventIds::kAny, "3 3 1 a a"), "valid");
}

TEST(ChatReader, WordsRefuteAServersCountButSplitTokensDoNot) {
  const auto judge = [](const std::string& piece) {
    std::string events;
    for (int i = 0; i < 30; ++i)
      events += R"(data: {"choices":[{"delta":{"content":")" + piece + "\"}}]}\n\n";
    return verdict(ChatReader(std::nullopt, Expectation(), 10),
                   events + kStop + "data: {\"usage\":{\"completion_tokens\":10}}\n\n" + kDone);
  };
  EXPECT_EQ(judge("word "), "body_mismatch");
  EXPECT_EQ(judge("w"), "valid");
}

TEST(ChatReader, AnAnswerPastTheLimitIsNotValid) {
  const auto judge = [](std::uint64_t limit, const std::string& usage) {
    return verdict(ChatReader(std::nullopt, Expectation(), limit), kWord + kWord + kStop + usage + kDone);
  };
  EXPECT_EQ(judge(5, kUsage), "valid");
  EXPECT_EQ(judge(4, kUsage), "body_mismatch");
  EXPECT_EQ(judge(2, ""), "valid");
  EXPECT_EQ(judge(1, ""), "body_mismatch");
}

TEST(EventReader, ChecksTheCountAndTheForm) {
  EXPECT_EQ(verdict(EventReader(3), with_ids("1 2 3") + ": bye"), "valid");
  EXPECT_EQ(verdict(EventReader(3), with_ids("1 2")), "missing");
  EXPECT_EQ(verdict(EventReader(3), with_ids("1 2 3 4")), "body_mismatch");
  EXPECT_EQ(verdict(EventReader(3), with_ids("1 2 3 3")), "duplicate");
  EXPECT_EQ(verdict(EventReader(1), with_ids("1") + "data: cut\n"), "truncated");
  EXPECT_EQ(verdict(EventReader(1), "data: \xff\n\n"), "malformed");
  EXPECT_EQ(verdict(EventReader(1), "data: " + std::string(EventParser::kLargestEvent, 'x')), "malformed");
}

TEST(ChatReader, AStreamIsValidOnlyIfItEndsProperly) {
  const auto judge = [](const std::string& stream, const std::string& text = "") {
    const auto texts = text.empty() ? std::vector<std::string>() : std::vector{text};
    return verdict(ChatReader(std::nullopt, Expectation{.body_contains = texts}), stream);
  };
  const std::string end = kStop + kDone;
  EXPECT_EQ(judge(kRole + kWord + ": ping\n\n" + kStop + kUsage + kDone), "valid");
  EXPECT_EQ(judge("data: {\"choices\":[{\"text\":\"a\"}]}\n\n" + end), "valid");
  EXPECT_EQ(judge("data: {\"choices\":[{\"delta\":{\"reasoning\":\"a\"}}]}\n\n" + end), "valid");
  EXPECT_EQ(judge("data: {\"choices\":[{\"delta\":{\"tool_calls\":[{}]}}]}\n\n" + end), "valid");
  const std::string parts = R"(data: {"choices":[{"delta":{"content":[{"text":"c"},{"text":"d"}]}}]})";
  EXPECT_EQ(judge(kWord + parts + "\n\n" + end, "abcd"), "valid");
  EXPECT_EQ(judge(kWord + R"(data: {"choices":[{"finish_reason":"insufficient_system_resource"}]})" + "\n\n" +
                  kDone),
            "stream_error");
  EXPECT_EQ(judge(kWord), "truncated");
  EXPECT_EQ(judge(kWord + kStop), "truncated");
  EXPECT_EQ(judge(kWord + kDone), "truncated");
  EXPECT_EQ(judge(kRole + end), "body_mismatch");
  EXPECT_EQ(judge(kWord + "data: {\"error\":{\"message\":\"no memory\"}}\n\n" + end), "stream_error");
  EXPECT_EQ(judge(kWord + "event: error\ndata: no\n\n" + end), "stream_error");
  EXPECT_EQ(judge(kWord + "data: {\"choices\":[{\"finish_reason\":\"abort\"}]}\n\n" + kDone), "stream_error");
  EXPECT_EQ(judge(kWord + "data: {\"choices\n\n" + end), "malformed");
  EXPECT_EQ(judge(kWord + end + kWord), "malformed");
  EXPECT_EQ(judge(kWord + kWord + end, "ba"), "valid");
  EXPECT_EQ(judge(kWord + kWord + end, "delta"), "body_mismatch");
}

std::string body_of(const ChatBodies::Settings& settings, std::uint64_t number = 0) {
  Random random(number);
  std::string storage;
  return std::string(ChatBodies(settings).body(number, random, storage));
}

TEST(ChatBodies, MadeUpPromptsDifferFromTheirStart) {
  const auto start = [](const std::string& body) { return body.substr(body.find("\"content\":\"") + 11, 6); };
  EXPECT_NE(start(body_of({}, 1)), start(body_of({}, 2)));
  EXPECT_THAT(body_of({.takes_plain_prompt = true}), HasSubstr("Once upon a time,\""))
      << "for the model to go on";
}

TEST(ChatBodies, EveryFormOfAPromptFileGivesTheSameRequest) {
  for (const char* file :
       {"first\n\n  say \"b\" \n", "{\"prompt\":\"a\"}\n{\"id\":2,\"prompt\":\"say \\\"b\\\"\"}",
        "[\n\"a\",\n{\"messages\":[{\"role\":\"user\",\"content\":\"say \\\"b\\\"\"}]}\n]\n",
        R"(["a", {"text": "say \"b\""}])",
        R"([{"conversations": [{"from": "human", "value": "a"}]}, {"conversations": []}, {"conversations":
            [{"from": "system", "value": "c"}, {"from": "User", "value": "say \"b\""}, {"from": "gpt", "value": "b"}]}])"}) {
    EXPECT_EQ(body_of({.model = "m", .max_tokens = 9, .prompts = file}, 3),
              R"({"max_tokens":9,"stream":true,"stream_options":{"include_usage":true},)"
              R"("model":"m","messages":[{"role":"user","content":"say \"b\""}]})");
  }
  EXPECT_EQ(body_of({.takes_plain_prompt = true, .body = R"({"stream_options":null,"n":1})", .prompts = "a"}),
            R"({"max_tokens":128,"stream":true,"n":1,"prompt":"a"})");
}

TEST(ChatBodies, TheLimitHasOneNameWhichTheServerKnows) {
  const auto expect_limit = [](const ChatBodies::Settings& settings, const std::string& name,
                               std::uint64_t tokens) {
    const std::string body = body_of(settings);
    EXPECT_THAT(body, HasSubstr(fmt::format("\"{}\":{},", name, tokens)));
    EXPECT_EQ(body.find("max_"), body.rfind("max_")) << body;
    EXPECT_EQ(ChatBodies(settings).most_tokens(), tokens);
  };
  expect_limit({.model = "gpt-oss:20b"}, "max_tokens", 128);
  expect_limit({.model = "openai/o3-mini", .max_tokens = 7}, "max_completion_tokens", 7);
  expect_limit({.host = "api.openai.com"}, "max_completion_tokens", 128);
  expect_limit({.body = R"({"max_completion_tokens":3})"}, "max_completion_tokens", 3);
  expect_limit({.model = "gpt-5", .body = R"({"max_tokens":3})"}, "max_tokens", 3);
  for (const char* body : {R"({"max_tokens":null})", R"({"max_completion_tokens":null})"}) {
    EXPECT_THAT(body_of({.body = body}), Not(HasSubstr("max_")));
    EXPECT_EQ(ChatBodies({.body = body}).most_tokens(), std::nullopt);
  }
}

TEST(ChatBodies, KeepsWhatAllRequestsShareOnlyOnce) {
  std::string prompts;
  for (int i = 0; i < 20'000; ++i) prompts += "Why?\n";
  const ChatBodies bodies({.body = R"({"user":")" + std::string(kMiB, 'x') + "\"}", .prompts = prompts});
  EXPECT_EQ(bodies.prompt_count(), 20'000U) << "as whole bodies, they would take 20 GiB";
}

TEST(ChatBodies, BadInputIsRefusedWithItsPlace) {
  const auto expect_refused = [](const ChatBodies::Settings& settings, const char* text) {
    EXPECT_THAT([&] { body_of(settings); }, ThrowsMessage<UsageError>(HasSubstr(text)));
  };
  expect_refused({.prompts = "{\"prompt\":\"a\"}\n\n{\"prompt\":"}, "--prompts: line 3");
  expect_refused({.prompts = "[\n\"a\",\n"}, "not valid JSON");
  expect_refused({.prompts = R"(["a","b",])"}, "not valid JSON");
  expect_refused({.prompts = "```json\n[\n\"a\"\n]\n```\n"}, "before its JSON");
  expect_refused({.prompts = "// exported\n\n# twice\n{\"prompt\":\"a\"}\n"}, "before its JSON");
  EXPECT_THAT(body_of({.prompts = "# of legs on a crab?\nWhy?"}), HasSubstr("# of legs"));
  expect_refused({.prompts = R"([{"conversations": [{"value": "a"}]}])"}, "entry 1: it is not");
  expect_refused({.prompts = " \n"}, "no prompt");
  expect_refused({.prompts = std::string(1000, '[')}, "deeper than");
  expect_refused({.body = "hello"}, "for chat it must be a JSON object");
  expect_refused({.body = R"({"stream":false})"}, "must stay true");
  expect_refused({.body = R"({"n":2})"}, "must stay 1");
}

}  // namespace

}  // namespace hello::load
