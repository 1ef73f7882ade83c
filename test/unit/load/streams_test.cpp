#include <fmt/format.h>
#include <gmock/gmock.h>

#include <deque>

#include "../simulated_server.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "load/plan.hpp"
#include "load/runner.hpp"
#include "load/workloads/chat/chat_bodies.hpp"
#include "load/workloads/chat/chat_reader.hpp"
#include "stats/result_json.hpp"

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

std::string with_ids(std::string_view ids) {
  std::string stream;
  while (!ids.empty()) stream += fmt::format("id: {}\ndata: x\n\n", take_until(ids, ' '));
  return stream;
}

TEST(EventReader, NamesWhatIsWrongWithTheIds) {
  for (const auto& [ids, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {"41 42 43", "valid"},
           {"1 3", "missing"},
           {"41 43 44", "missing"},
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

TEST(EventReader, ChecksTheCountAndTheForm) {
  EXPECT_EQ(verdict(EventReader(3), with_ids("1 2 3") + ": bye"), "valid");
  EXPECT_EQ(verdict(EventReader(3), with_ids("1 2")), "missing");
  EXPECT_EQ(verdict(EventReader(3), with_ids("1 2 3 4")), "body_mismatch");
  EXPECT_EQ(verdict(EventReader(3), with_ids("1 2 3 3")), "duplicate");
  EXPECT_EQ(verdict(EventReader(1), with_ids("1") + "data: cut\n"), "truncated");
  EXPECT_EQ(verdict(EventReader(1), "data: \xff\n\n"), "malformed");
  EXPECT_EQ(verdict(EventReader(1), "data: " + std::string(EventParser::kLargestEvent, 'x')), "malformed");
}

const std::string kRole = "data: {\"choices\":[{\"delta\":{\"role\":\"assistant\",\"content\":null}}]}\n\n";
const std::string kWord = "data: {\"choices\":[{\"delta\":{\"content\":\"ab\"}}],\"usage\":null}\n\n";
const std::string kStop = "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\n";
const std::string kUsage = "data: {\"choices\":[],\"usage\":{\"completion_tokens\":5}}\n\n";
const std::string kDone = "data: [DONE]\n\n";

TEST(ChatReader, AStreamIsValidOnlyIfItEndsProperly) {
  const auto judge = [](const std::string& stream, const std::string& text = "") {
    return verdict(ChatReader(std::nullopt, Expectation{.body_contains = text}), stream);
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
        "[\n\"a\",\n{\"messages\":[{\"role\":\"user\",\"content\":\"say \\\"b\\\"\"}]}\n]\n"}) {
    EXPECT_EQ(body_of({.model = "m", .max_tokens = 9, .prompts = file}, 3),
              R"({"max_completion_tokens":9,"messages":[{"content":"say \"b\"","role":"user"}],"model":"m",)"
              R"("stream":true,"stream_options":{"include_usage":true}})");
  }
  EXPECT_EQ(body_of({.takes_plain_prompt = true, .body = R"({"stream_options":null,"n":1})", .prompts = "a"}),
            R"({"max_tokens":128,"n":1,"prompt":"a","stream":true})");
  EXPECT_THAT(body_of({.body = R"({"max_tokens":3})"}), Not(HasSubstr("max_completion_tokens")));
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
  expect_refused({.prompts = " \n"}, "no prompt");
  expect_refused({.prompts = std::string(1000, '[')}, "deeper than");
  expect_refused({.body = "hello"}, "--body: for chat");
  expect_refused({.body = R"({"stream":false})"}, "must stay true");
  expect_refused({.body = R"({"n":2})"}, "must stay 1");
}

/// Writes each piece at its time after the request. An empty piece ends the response.
using Script = std::vector<std::pair<Duration, std::string>>;

class ScriptedStream final : public http::StreamHandler {
 public:
  ScriptedStream(http::Exchange& exchange, net::EventLoop& loop, const Script& script) {
    for (const auto& [time, piece] : script) {
      const auto write = [&exchange, text = piece] {
        text.empty() ? exchange.finish({}) : static_cast<void>(exchange.write(text));
      };
      timers_.emplace_back(loop, write).start_after(time);
    }
  }

 private:
  std::deque<net::Timer> timers_;
};

Script repeating(const std::string& piece, Duration interval, int count) {
  Script script;
  for (int i = 1; i <= count; ++i) script.emplace_back(i * interval, piece);
  return script;
}

/// Whole runs on the driven clock, over HTTP/1.1 and HTTP/2.
class StreamRun : public testing::TestWithParam<bool> {
 protected:
  stats::Result run(const Script& script, Options options) {
    server_.on_request = [&](http::Exchange& exchange) {
      exchange.response().content_type = "text/event-stream; charset=utf-8";
      exchange.stream(std::make_unique<ScriptedStream>(exchange, server_.loop().events(), script), true);
    };
    options.workload = options.workload.value_or("events");
    if (!options.num_users && !options.user_stages) options.num_connections = 2;
    options.num_threads = 1;
    const Plan plan = make_plan(options);
    const http::Target target = SimulatedServer::target({.http2 = GetParam(), .timeout = options.timeout});
    const auto loop = simulation_.make_loop();
    const TimePoint start = simulation_.now();
    const stats::Result result =
        run_in({*loop, [this] { return simulation_.make_loop(); }, [] { return false; }}, plan.run, target,
               *make_workload(plan.workload, target));
    elapsed_ = simulation_.now() - start;
    return stats::from_json(to_json(result));
  }

  Duration round_trip() { return 2 * simulation_.link().delay; }

  net::Simulation simulation_;
  SimulatedServer server_{simulation_, SimulatedServer::echo()};
  Duration elapsed_{};
};

INSTANTIATE_TEST_SUITE_P(, StreamRun, testing::Bool());

TEST_P(StreamRun, AHealthyStreamOutlastsTheTimeoutAndIsClosedWithTheWindow) {
  const auto result = run(repeating("data: x\n\n", 300ms, 100), {.timeout = 2s, .duration = 5s});
  EXPECT_TRUE(judge(result, {}).passed);
  EXPECT_EQ(result.requests.valid, 2U);
  EXPECT_EQ(result.messages->left_open, 2U);
  EXPECT_EQ(result.messages->received, 32U);
  EXPECT_EQ(result.message_rate(), 6.4);
  EXPECT_EQ(result.intervals.at(0).messages, 6U);
  EXPECT_EQ(result.traffic.payload_received, 32U * 9);
  EXPECT_EQ(result.first_message.max(), 300ms + round_trip());
  EXPECT_EQ(result.gap.min(), 300ms);
  EXPECT_EQ(result.gap.max(), 300ms);
  EXPECT_EQ(result.latency.count(), 0U);
  EXPECT_LT(elapsed_, 6s);
}

TEST_P(StreamRun, AStreamFromTheWarmUpCountsFromTheWindowOn) {
  const auto result = run(repeating("data: x\n\n", 300ms, 100), {.duration = 3s, .warmup = 1s});
  EXPECT_TRUE(judge(result, {}).passed);
  EXPECT_EQ(result.messages->received, 20U);
  EXPECT_EQ(result.first_message.count(), 0U);
}

TEST_P(StreamRun, TheTimeoutBoundsSilence) {
  const auto result = run(repeating("data: x\n\n", 700ms, 3), {.timeout = 1s, .number_of_requests = 2});
  EXPECT_EQ(result.errors.at("timeout").count, 2U);
  EXPECT_EQ(result.messages->received, 6U);
  EXPECT_EQ(result.gap.max(), 1s);
}

TEST_P(StreamRun, ALongSilenceAtTheEndIsAGap) {
  const auto result = run(repeating("data: x\n\n", 100ms, 10), {.duration = 5s});
  EXPECT_TRUE(judge(result, {}).passed);
  EXPECT_EQ(result.gap.max(), 4s - round_trip());
  EXPECT_FALSE(judge(result, stats::parse_thresholds("gap.max<1s")).passed);
}

TEST_P(StreamRun, CommentsAloneAreNoFailureButVerifyNothing) {
  const auto result = run(repeating(": alive\n", 500ms, 100), {.timeout = 1s, .duration = 3s});
  EXPECT_EQ(result.requests.started(), 0U);
  EXPECT_EQ(result.messages->left_open, 2U);
  EXPECT_FALSE(judge(result, {}).passed);
}

TEST_P(StreamRun, AnOpenStreamStillFailsForItsFaults) {
  EXPECT_EQ(run({{1ms, with_ids("1 2 4")}}, {.duration = 1s}).errors.at("missing").count, 2U);
  EXPECT_EQ(run({{1ms, "data: \xff\n"}}, {.number_of_requests = 6}).errors.at("malformed").count, 6U);
  EXPECT_LT(elapsed_, 1s);
  const auto lacking =
      run(repeating("data: x\n\n", 300ms, 100), {.timeout = 1s, .expect_body_contains = "y", .duration = 1s});
  EXPECT_EQ(lacking.errors.at("body_mismatch").count, 2U);
}

TEST_P(StreamRun, AStreamThatOwesMessagesIsNotValidWhenTheWindowEnds) {
  Options options{.timeout = 2s, .duration = 1s};
  options.expect_messages = 5;
  const auto stalled = run(repeating("data: x\n\n", 100ms, 2), options);
  EXPECT_EQ(stalled.requests.valid, 0U);
  EXPECT_EQ(stalled.errors.at("timeout").count, 2U);

  const auto late = run(repeating("data: x\n\n", 300ms, 5), options);
  EXPECT_TRUE(judge(late, {}).passed);
  EXPECT_EQ(late.requests.valid, 2U);

  options.duration = 10s;
  const auto kept_alive = run(repeating(": alive\n", 1s, 20), options);
  EXPECT_FALSE(kept_alive.errors.contains("timeout"));
  EXPECT_FALSE(judge(kept_alive, {}).passed);
}

TEST_P(StreamRun, AStreamThatTheRunCutsShortIsNoRound) {
  Script script = repeating("data: x\n\n", 100ms, 7);
  script.emplace_back(701ms, "");
  Options options{.duration = 1s};
  options.num_users = 2;
  const auto result = run(script, options);
  EXPECT_EQ(result.requests.valid, 4U);
  EXPECT_EQ(result.rounds->completed, 2U);
  EXPECT_EQ(result.rounds->failed, 0U);
  EXPECT_GT(result.round.min(), 700ms);
}

TEST_P(StreamRun, AUserThatLeavesClosesItsEndlessStream) {
  Options options;
  options.user_stages = "0s:2,1s:2,0s:0,2s:0";
  const auto result = run(repeating("data: x\n\n", 300ms, 100), options);
  EXPECT_TRUE(judge(result, {}).passed);
  EXPECT_EQ(result.requests.valid, 2U);
  EXPECT_EQ(result.messages->received, 6U);
}

TEST_P(StreamRun, TokensAreTimedFromTheFirstText) {
  Script script{
      {10ms, kRole}, {200ms, kWord}, {300ms, kWord}, {400ms, kWord}, {450ms, kStop + kUsage + kDone},
      {460ms, ""}};
  const auto result = run(script, {.workload = "chat", .number_of_requests = 4});
  EXPECT_EQ(result.requests.valid, 4U);
  EXPECT_EQ(result.first_message.max(), 10ms + round_trip());
  EXPECT_EQ(result.first_token.max(), 200ms + round_trip());
  EXPECT_EQ(result.per_token.max(), 50ms);
  EXPECT_EQ(result.tokens->output, 20U);
  EXPECT_EQ(result.tokens->counted_as_events, 0U);

  script[4].second = kStop + kDone;
  const auto without_usage = run(script, {.workload = "chat", .number_of_requests = 4});
  EXPECT_EQ(without_usage.per_token.max(), 100ms);
  EXPECT_EQ(without_usage.tokens->output, 12U);
  EXPECT_EQ(without_usage.tokens->counted_as_events, 12U);
}

TEST_P(StreamRun, TheTimePerTokenIsOfTheTokensThatWereSeenToCome) {
  const auto ask = [&](const std::string& first, const std::string& second, int reasoning_tokens) {
    const std::string usage = R"(data: {"usage":{"completion_tokens":11,"completion_tokens_details":)"
                              R"({"reasoning_tokens":)" +
                              std::to_string(reasoning_tokens) + "}}}\n\n";
    return run({{100ms, first}, {200ms, second + kStop + usage + kDone}, {210ms, ""}},
               {.workload = "chat", .number_of_requests = 2});
  };
  const auto hidden = ask(kWord, kWord, 9);
  EXPECT_EQ(hidden.per_token.max(), 100ms);
  EXPECT_EQ(hidden.tokens->output, 22U);
  const std::string thought = "data: {\"choices\":[{\"delta\":{\"reasoning\":\"a\"}}]}\n\n";
  EXPECT_EQ(ask(thought, kWord, 9).per_token.max(), 10ms);
  EXPECT_EQ(ask(kWord, kWord, 50).per_token.max(), 10ms) << "they are counted apart";
  EXPECT_EQ(ask(kRole, kWord, 0).per_token.count(), 0U);
}

TEST_P(StreamRun, ACompletionMayEndAfterTheWindowButCountsOnlyTheTokensInside) {
  Script script = repeating(kWord, 300ms, 10);
  script.insert(script.end(), {{3001ms, kStop + kDone}, {3002ms, ""}});
  const auto result = run(script, {.workload = "chat", .duration = 1s});
  EXPECT_EQ(result.requests.valid, 2U);
  EXPECT_EQ(result.tokens->output, 6U);

  const auto cut_off = run(script, {.timeout = 1s, .workload = "chat", .duration = 1s});
  EXPECT_EQ(cut_off.requests.started(), 0U);
  EXPECT_EQ(cut_off.messages->left_open, 2U);
  EXPECT_FALSE(judge(cut_off, {}).passed);

  const auto only_comments =
      run(repeating(": busy\n", 300ms, 20), {.timeout = 1s, .workload = "chat", .number_of_requests = 2});
  EXPECT_EQ(only_comments.errors.at("timeout").count, 2U);
  EXPECT_GE(only_comments.first_token.min(), 1s);
}

}  // namespace
}  // namespace hello::load
