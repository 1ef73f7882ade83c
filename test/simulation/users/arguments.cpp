// A job as a user would type it. The declarations are in job.hpp.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "../../unit/temporary_folder.hpp"
#include "job.hpp"

namespace hello::simulation::users {
namespace {

std::string typed(Duration time) {
  return fmt::format("{:.6f}s", to_seconds(time));
}

std::string scenario_text(const Crowd& crowd) {
  std::vector<std::string> setup;
  std::vector<std::string> round;
  for (std::size_t i = 0; i < crowd.steps.size(); ++i) {
    const Step& step = crowd.steps[i];
    std::string text =
        fmt::format(R"({{"name":"{0}","path":"/{0}","expect":{{"body_contains":"done"}})", step.name);
    if (step.needs_previous) text += fmt::format(R"(,"headers":{{"X-Id":"${{id{}}}"}})", i - 1);
    if (i + 1 < crowd.steps.size() && crowd.steps[i + 1].needs_previous)
      text += fmt::format(R"(,"capture":{{"id{}":{{"json":"/state"}}}})", i);
    if (step.is_polled) {
      text += fmt::format(R"(,"retry":{{"every":"{}","for":"{}"}})", typed(crowd.poll_interval),
                          typed(crowd.poll_limit));
    }
    (step.is_setup ? setup : round).push_back(text + "}");
  }
  return fmt::format(
      R"({{"format":1,"follow_redirects":true,"think":"{}",{}"steps":[{}]}})", typed(crowd.think),
      setup.empty() ? "" : fmt::format(R"("setup":[{}],)", fmt::join(setup, ",")), fmt::join(round, ","));
}

/// The descriptors of `service Feed { rpc Follow(Empty) returns (stream Empty); }` in the package `model`.
std::string protoset() {
  const auto field = [](int number, const std::string& bytes) {
    return std::string{static_cast<char>(number * 8 + 2), static_cast<char>(bytes.size())} + bytes;
  };
  const std::string streams_replies{6 * 8, 1};
  const std::string method =
      field(1, "Follow") + field(2, ".model.Empty") + field(3, ".model.Empty") + streams_replies;
  return field(1, field(1, "model.proto") + field(2, "model") + field(4, field(1, "Empty")) +
                      field(6, field(1, "Feed") + field(2, method)) + field(12, "proto3"));
}

std::vector<std::string> traffic_arguments(const Crowd& crowd, std::size_t group) {
  static const TemporaryFolder folder;
  const std::string url = "http://127.0.0.1:80";
  switch (crowd.traffic) {
    case Traffic::kScenario:
      return {url, "--scenario=" + folder.write("scenario.json", scenario_text(crowd))};
    case Traffic::kEvents:
      return {url, "--workload=events"};
    case Traffic::kChat:
      return {url, "--workload=chat", "--body={}"};
    case Traffic::kGrpc:
      return {url, "--call=model.Feed/Follow", "--protoset=" + folder.write("protoset", protoset())};
    case Traffic::kWebSocket:
      break;
  }
  const std::string socket_url = fmt::format("ws://127.0.0.1:80/{}", group);
  if (crowd.expects_echo) return {socket_url, "--payload_size=16"};
  return {socket_url, "--body=question", "--ignore_messages=tick"};
}

}  // namespace

std::vector<std::string> arguments_of(const Job& job, std::size_t group, std::uint32_t shard) {
  const Crowd& crowd = job.crowds[group];
  std::vector<std::string> arguments = traffic_arguments(crowd, group);
  const auto add = [&](std::string_view name, const auto& value) {
    arguments.push_back(fmt::format("--{}={}", name, value));
  };
  if (crowd.http2) arguments.emplace_back("--http2");
  if (crowd.expects_messages) add("expect_messages", crowd.messages);
  if (crowd.pace == Pace::kStages) {
    std::vector<std::string> stages;
    stages.reserve(crowd.stages.size());
    for (const UserStage& stage : crowd.stages)
      stages.push_back(fmt::format("{}:{}", typed(stage.length), stage.users));
    add("user_stages", fmt::format("{}", fmt::join(stages, ",")));
  } else if (crowd.seats > 0) {
    add(crowd.has_own_users() ? "num_users" : "num_connections", crowd.seats);
  }
  if (crowd.in_flight > 1) add("in_flight", crowd.in_flight);
  if (crowd.rate > 0) add(crowd.has_request_rate() ? "rate" : "user_rate", crowd.rate);
  job.count ? add("number_of_requests", *job.count) : add("duration", typed(job.duration));
  if (job.warmup > 0s) add("warmup", typed(job.warmup));
  add("timeout", typed(job.timeout));
  add("num_threads", job.threads);
  if (job.shards > 1) add("shard", fmt::format("{}/{}", shard, job.shards));
  return arguments;
}

std::string describe(const Job& job) {
  std::string text = fmt::format("link delay {}, server frozen from {} for {}\n", typed(job.link_delay),
                                 typed(job.freeze_onset), typed(job.freeze_length));
  for (std::size_t group = 0; group < job.crowds.size(); ++group) {
    const Crowd& crowd = job.crowds[group];
    const Faults& faults = crowd.faults;
    text += fmt::format("group {}: performance {}\n", group, fmt::join(arguments_of(job, group, 0), " "));
    if (!crowd.steps.empty()) text += "  " + scenario_text(crowd) + "\n";
    text += fmt::format(
        "  lag {}, {} messages of {} tokens; from {}, {:.2f} fail, {:.2f} go quiet and {:.2f} trickle; "
        "1 user in {} is {}; at most {} sockets\n",
        typed(crowd.lag), crowd.messages, crowd.tokens_per_text, typed(faults.onset), faults.fails,
        faults.goes_quiet, faults.trickles, faults.turns_away_one_in,
        faults.turns_away_silently ? "ignored" : "refused", faults.most_sockets.value_or(0));
  }
  return text;
}

}  // namespace hello::simulation::users
