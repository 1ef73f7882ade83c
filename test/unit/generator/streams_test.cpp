#include <fmt/format.h>
#include <gmock/gmock.h>

#include <deque>

#include "../findings.hpp"
#include "../simulated_server.hpp"
#include "engine/runner.hpp"
#include "generator/plan.hpp"
#include "judge/verdict.hpp"
#include "planning.hpp"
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
  stats::Result run(const Script& script, const Arguments& arguments) {
    server_.on_request = [&](http::Exchange& exchange) {
      exchange.response().content_type = "text/event-stream; charset=utf-8";
      exchange.stream(std::make_unique<ScriptedStream>(exchange, server_.loop().events(), script), true);
    };
    const bool has_users = std::ranges::any_of(
        arguments, [](const std::string& each) { return each.find("user") != std::string::npos; });
    const Plan plan = plan_of(Arguments{"--workload=events", "-t1", has_users ? "-t1" : "-c2"} + arguments);
    const http::Target target =
        SimulatedServer::target({.http2 = GetParam(), .timeout = plan.client.timeout});
    const auto loop = simulation_.make_loop();
    const TimePoint start = simulation_.now();
    const Group group{plan.load, target, *plan.workload};
    const stats::Result result =
        run_in({*loop, [this] { return simulation_.make_loop(); }}, plan.run, {&group, 1}).front();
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
  const auto result = run(repeating("data: x\n\n", 300ms, 100), {"-T2s", "-d5s"});
  EXPECT_TRUE(judge(result, {}).passed);
  EXPECT_EQ(result.requests.valid, 2U);
  EXPECT_EQ(result.left_open, 2U);
  EXPECT_EQ(figure_of(result, "messages").count, 32U);
  EXPECT_EQ(stats::parse_metric("message_rate").of(result), 6.4);
  EXPECT_EQ(result.intervals.at(0).counts.at("messages"), 6U);
  EXPECT_EQ(result.traffic.payload_received, 32U * 9);
  EXPECT_EQ(figure_of(result, "first_message").times.max(), 300ms + round_trip());
  EXPECT_EQ(figure_of(result, "gap").times.min(), 300ms);
  EXPECT_EQ(figure_of(result, "gap").times.max(), 300ms);
  EXPECT_EQ(result.latency.count(), 0U);
  EXPECT_LT(elapsed_, 6s);
}

TEST_P(StreamRun, AStreamFromTheWarmUpCountsFromTheWindowOn) {
  const auto result = run(repeating("data: x\n\n", 300ms, 100), {"-d3s", "--warmup=1s"});
  EXPECT_TRUE(judge(result, {}).passed);
  EXPECT_EQ(figure_of(result, "messages").count, 20U);
  EXPECT_EQ(figure_of(result, "first_message").times.count(), 0U);
}

TEST_P(StreamRun, TheTimeoutBoundsSilence) {
  const auto result = run(repeating("data: x\n\n", 700ms, 3), {"-T1s", "-n2"});
  EXPECT_EQ(result.errors.at("timeout").count, 2U);
  EXPECT_EQ(figure_of(result, "messages").count, 6U);
  EXPECT_EQ(figure_of(result, "gap").cut_off.max(), 1s);
}

TEST_P(StreamRun, AnOpenStreamMustShowLifeAfterTheWindow) {
  const auto quiet = run(repeating("data: x\n\n", 100ms, 10), {"-d5s"});
  EXPECT_EQ(judge(quiet, {}).passed, GetParam()) << "only HTTP/2 has a PING to answer";
  EXPECT_GE(figure_of(quiet, "gap").cut_off.max(), 4s - round_trip());
  EXPECT_FALSE(judge(quiet, stats::parse_thresholds("error_rate<=100%,gap.max<1s")).passed);

  simulation_.at(simulation_.now() + 1s, [this] { simulation_.freeze(server_.loop().events(), 1h); });
  EXPECT_EQ(run(repeating("data: x\n\n", 100ms, 100), {"-d5s"}).errors.at("timeout").count, 2U);
}

TEST_P(StreamRun, AStreamThatBringsOnlyCommentsFails) {
  const auto result = run(repeating(": alive\n", 500ms, 100), {"-T1s", "-d3s"});
  EXPECT_EQ(result.requests.started(), 2U);
  EXPECT_EQ(result.errors.at("missing").count, 2U);
}

TEST_P(StreamRun, AWindowWithOnlyKeepAlivesFails) {
  Script script = repeating(": alive\n", 300ms, 100);
  script.emplace_back(100ms, "data: x\n\n");
  const auto result = run(script, {"-T1s", "-d3s", "--warmup=1s"});
  EXPECT_EQ(judge(result, {}).summary(), "the streams brought no message inside the window");
  EXPECT_EQ(run(script, {"-T1s", "-d3s", "--expect_messages=2"}).requests.unfinished, 2U);
}

TEST_P(StreamRun, AnEndlessErrorFailsForItsStatus) {
  const auto result = run(repeating("data: x\n\n", 100ms, 100), {"-n2", "--expect_status=201"});
  EXPECT_EQ(result.errors.at("status").count, 2U);
  EXPECT_LT(elapsed_, 1s);
}

TEST_P(StreamRun, StreamsThatFindNoConnectionAreUnsent) {
  const auto result = run(repeating("data: x\n\n", 100ms, 100), {"--rate=20", "-d2s"});
  EXPECT_EQ(result.left_open, 2U);
  EXPECT_EQ(result.requests.unsent, 38U);
  EXPECT_LT(elapsed_, 3s);
}

class Http2StreamRun : public StreamRun {};
INSTANTIATE_TEST_SUITE_P(, Http2StreamRun, testing::Values(true));

TEST_P(Http2StreamRun, AServersLimitOnStreamsIsOnlyReported) {
  const auto result = run(repeating("data: x\n\n", 300ms, 100), {"--http2", "--in_flight=200", "-d1s"});
  EXPECT_TRUE(judge(result, {}).passed);
  EXPECT_EQ(result.connections.most_in_flight, 128U);
  EXPECT_EQ(result.left_open, 2U * 128);
}

TEST_P(StreamRun, AnOpenStreamStillFailsForItsFaults) {
  EXPECT_EQ(run({{1ms, with_ids("1 2 4")}}, {"--event_ids=consecutive", "-d1s"}).errors.at("missing").count,
            2U);
  EXPECT_EQ(run({{1ms, "data: \xff\n"}}, {"-n6"}).errors.at("malformed").count, 6U);
  EXPECT_LT(elapsed_, 1s);
  const auto lacking =
      run(repeating("data: x\n\n", 300ms, 100), {"-T1s", "--expect_body_contains=y", "-d1s"});
  EXPECT_EQ(lacking.errors.at("body_mismatch").count, 2U);
}

TEST_P(StreamRun, AStreamThatOwesMessagesIsNotValidWhenTheWindowEnds) {
  Arguments options{"-T2s", "-d1s", "--expect_messages=5"};
  const auto stalled = run(repeating("data: x\n\n", 100ms, 2), options);
  EXPECT_EQ(stalled.requests.valid, 0U);
  EXPECT_EQ(stalled.errors.at("timeout").count, 2U);

  const auto late = run(repeating("data: x\n\n", 300ms, 5), options);
  EXPECT_TRUE(judge(late, {}).passed);
  EXPECT_EQ(late.requests.valid, 2U);

  options.emplace_back("-d10s");
  const auto kept_alive = run(repeating(": alive\n", 1s, 20), options);
  EXPECT_FALSE(kept_alive.errors.contains("timeout"));
  EXPECT_FALSE(judge(kept_alive, {}).passed);
}

TEST_P(StreamRun, AStreamThatTheRunCutsShortIsAnUnfinishedRound) {
  Script script = repeating("data: x\n\n", 100ms, 7);
  script.emplace_back(701ms, "");
  const Arguments options{"-d1s", "--num_users=2"};
  const auto result = run(script, options);
  EXPECT_EQ(result.requests.valid, 4U);
  EXPECT_EQ(result.rounds->completed, 2U);
  EXPECT_EQ(result.rounds->failed, 0U);
  EXPECT_EQ(result.rounds->unfinished, 2U);
  EXPECT_GT(figure_of(result, "round").times.min(), 700ms);
}

TEST_P(StreamRun, AUserThatLeavesClosesItsEndlessStream) {
  const Arguments options{"--user_stages=0s:2,1s:2,0s:0,2s:0"};
  const auto result = run(repeating("data: x\n\n", 300ms, 100), options);
  EXPECT_TRUE(judge(result, {}).passed);
  EXPECT_EQ(result.requests.valid, 2U);
  EXPECT_EQ(figure_of(result, "messages").count, GetParam() ? 6U : 8U) << "HTTP/1.1 waits for a sign of life";
}

TEST_P(StreamRun, TokensAreTimedFromTheFirstText) {
  Script script{
      {10ms, kRole}, {200ms, kWord}, {300ms, kWord}, {400ms, kWord}, {450ms, kStop + kUsage + kDone},
      {460ms, ""}};
  const auto result = run(script, {"--workload=chat", "-n4"});
  EXPECT_EQ(result.requests.valid, 4U);
  EXPECT_EQ(figure_of(result, "first_message").times.max(), 10ms + round_trip());
  EXPECT_EQ(figure_of(result, "first_token").times.max(), 200ms + round_trip());
  EXPECT_EQ(figure_of(result, "per_token").times.max(), Duration(200ms) / 3) << "two of the five came first";
  EXPECT_EQ(figure_of(result, "tokens").count, 20U);

  script[4].second = kStop + kDone;
  const auto without_usage = run(script, {"--workload=chat", "-n4"});
  EXPECT_FALSE(stats::parse_metric("per_token.max").of(without_usage));
  EXPECT_FALSE(stats::parse_metric("token_rate").of(without_usage));
  EXPECT_GT(figure_of(without_usage, "per_token").cut_off.min(), 50ms);
}

TEST_P(StreamRun, TheTimePerTokenIsOfTheTokensThatWereSeenToCome) {
  const auto ask = [&](const std::string& first, const std::string& second, int reasoning_tokens) {
    const std::string usage = R"(data: {"usage":{"completion_tokens":11,"completion_tokens_details":)"
                              R"({"reasoning_tokens":)" +
                              std::to_string(reasoning_tokens) + "}}}\n\n";
    return run({{100ms, first}, {200ms, second + kStop + usage + kDone}, {210ms, ""}},
               {"--workload=chat", "-n2"});
  };
  const auto hidden = ask(kWord, kWord, 9);
  EXPECT_EQ(figure_of(hidden, "per_token").times.max(), 100ms);
  EXPECT_EQ(figure_of(hidden, "tokens").count, 22U);
  EXPECT_EQ(figure_of(ask(kWord + kWord + kWord, kWord, 7), "per_token").times.max(), 100ms)
      << "three came at once";
  const std::string long_text = R"(data: {"choices":[{"delta":{"content":"abababababababababab"}}]})"
                                "\n\n";
  EXPECT_EQ(figure_of(ask(long_text, kWord, 0), "per_token").times.max(), 100ms) << "ten were held back";
  EXPECT_EQ(figure_of(ask(long_text, kWord, 50), "per_token").times.max(), 100ms) << "they are counted apart";
  const std::string counted =
      R"(data: {"choices":[{"delta":{"content":"a"}}],"usage":{"completion_tokens":9}})"
      "\n\n";
  EXPECT_EQ(figure_of(ask(counted, kWord, 0), "per_token").times.max(), 50ms);
  const std::string summary = "data: {\"choices\":[{\"delta\":{\"reasoning\":\"a\"}}]}\n\n";
  EXPECT_EQ(figure_of(ask(summary + kWord, kWord, 9), "per_token").times.max(), 100ms);
  EXPECT_EQ(figure_of(ask(kRole, kWord, 0), "per_token").times.count(), 0U);
}

TEST_P(StreamRun, ACompletionMayEndAfterTheWindowButCountsOnlyTheTokensInside) {
  Script script = repeating(kWord, 300ms, 10);
  script.insert(script.end(), {{3001ms, kStop + kUsage + kDone}, {3002ms, ""}});
  const auto result = run(script, {"--workload=chat", "-d1s"});
  EXPECT_EQ(result.requests.valid, 2U);
  EXPECT_EQ(figure_of(result, "tokens").count, 4U);

  const auto cut_off = run(script, {"-T1s", "--workload=chat", "-d1s"});
  EXPECT_EQ(cut_off.left_unended, 2U);
  EXPECT_EQ(cut_off.left_open, 2U);
  EXPECT_FALSE(judge(cut_off, {}).passed);

  const auto only_comments = run(repeating(": busy\n", 300ms, 20), {"-T1s", "--workload=chat", "-n2"});
  EXPECT_EQ(only_comments.errors.at("timeout").count, 2U);
  EXPECT_GE(figure_of(only_comments, "first_token").cut_off.min(), 1s);
  const auto empty_deltas = run(repeating(kRole, 300ms, 20), {"-T1s", "--workload=chat", "-n2"});
  EXPECT_EQ(empty_deltas.errors.at("timeout").count, 2U);
  EXPECT_LT(elapsed_, 2s);
}

TEST_P(StreamRun, AnswersThatOutlastTheRunDoNotLowerTheTokenRate) {
  Script script = repeating(kWord, 600ms, 5);
  script.insert(script.end(), {{3000ms, kStop + kUsage + kDone}, {3001ms, ""}});
  const auto result = run(script, {"--workload=chat", "-T1s", "-d4.5s"});
  EXPECT_EQ(result.left_unended, 2U);
  EXPECT_EQ(figure_of(result, "tokens").count, 10U);
  EXPECT_NEAR(stats::parse_metric("token_rate").of(result).value(), 14 / 4.5, 1e-9);
  EXPECT_TRUE(judge(result, stats::parse_thresholds("per_token.max<601ms")).passed);
}

}  // namespace
}  // namespace hello::load
