#include <fmt/format.h>
#include <gmock/gmock.h>

#include <deque>

#include "../simulated_server.hpp"
#include "engine/runner.hpp"
#include "generator/plan.hpp"
#include "judge/verdict.hpp"
#include "results/result_json.hpp"
#include "sample_events.hpp"
#include "workloads/chat/chat_bodies.hpp"

namespace hello::load {
namespace {

using namespace std::literals;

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
