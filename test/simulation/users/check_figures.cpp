// Compares a result with the truth. The declaration is in checks.hpp.
#include <algorithm>

#include "checks.hpp"
#include "judge/metric.hpp"

namespace hello::simulation::users {
namespace {

Duration length_of_window(const Case& seen, const Truth& truth) {
  if (!seen.job.count) return seen.job.duration;
  TimePoint end;
  for (const auto& [shard, last_end] : truth.last_end)
    end = std::max(end, truth.last_answer.contains(shard) ? truth.last_answer.at(shard) : last_end);
  return end - seen.trial.start;
}

/// `measured` is a result, or one of its steps.
template <typename Measured>
void compare_requests(const std::string& prefix, const Measured& measured, const Requests& truth,
                      Findings& findings) {
  findings.compare_count(prefix + "valid", measured.requests.valid, truth.valid);
  findings.compare_count(prefix + "failed", measured.requests.failed, truth.failed);
  findings.compare_count(prefix + "unfinished", measured.requests.unfinished, truth.unfinished);
  findings.compare(prefix + "latency", stats::all_latency(measured), truth.latency);
}

void compare_users(const stats::Result& result, const Truth& truth, Findings& findings) {
  const stats::Users& users = result.users.value();
  findings.compare_count("users.started", users.started, truth.users);
  findings.compare_count("users.peak", users.peak, truth.peak);
  findings.compare_count("users.dropped", users.dropped, truth.dropped);
  findings.compare_count("users.stuck_in_setup", users.stuck_in_setup, truth.stuck);
  const stats::Rounds& rounds = result.rounds.value();
  findings.compare_count("rounds.completed", rounds.completed, truth.rounds.completed);
  findings.compare_count("rounds.failed", rounds.failed, truth.rounds.failed);
  findings.compare_count("rounds.unfinished", rounds.unfinished, truth.rounds.unfinished);
  findings.compare_count("rounds.errors", rounds.errors, truth.rounds.errors);
  findings.compare_count("rounds.stopped_short", rounds.stopped_short, truth.rounds.stopped_short);
}

void compare_messages(const stats::Result& result, const Truth& truth, Findings& findings) {
  const stats::Figure* messages = find_figure(result.figures, "messages");
  findings.require(messages != nullptr, "there is no count of messages");
  if (messages == nullptr) return;
  findings.compare_count("messages", messages->count, truth.messages);
  std::uint64_t by_second = 0;
  for (const stats::Interval& interval : result.intervals) {
    if (interval.phase == stats::Interval::Phase::kMeasure) by_second += interval.count_of(*messages);
  }
  findings.compare_count("the sum of each second's messages", by_second, truth.messages);
}

/// The rate is of all that the healthy answers wrote in the window, also those that had not ended.
void compare_tokens(const stats::Result& result, const Truth& truth, Findings& findings) {
  const double rate = stats::parse_metric("token_rate").of(result).value_or(0);
  const std::uint64_t written = truth.tokens_of_ended == 0 ? 0 : truth.tokens_of_ended + truth.tokens_of_open;
  findings.compare("token_rate times the window", rate * result.seconds, static_cast<double>(written));
  findings.compare("tokens.count", stats::parse_metric("tokens.count").of(result).value_or(0),
                   static_cast<double>(truth.tokens_of_ended));
}

}  // namespace

void check_figures(const Case& seen, const Truth& truth, Findings& findings) {
  const stats::Result& result = seen.evidence.result;
  const Crowd& crowd = seen.crowd;
  findings.compare("seconds", result.seconds, to_seconds(length_of_window(seen, truth)));
  compare_requests("", result, truth.requests, findings);
  findings.compare_count("unsent", result.requests.unsent, truth.unsent);
  findings.compare_count("left_open", result.left_open, truth.left_open);
  findings.compare_count("left_unended", result.left_unended, truth.left_unended);
  findings.compare_count("valid responses in the window", result.traffic.valid_responses,
                         truth.valid_in_window);
  findings.compare_count("starved connections", result.connections.starved, truth.starved);
  findings.compare("first_byte", result.first_byte, truth.first_byte);
  findings.compare("the age of open streams", result.cut_off_latency, truth.open_ages);

  std::uint64_t errors = 0;
  for (const auto& [cause, failures] : result.errors) errors += failures.count;
  findings.compare_count("the sum of the errors", errors, truth.requests.failed);
  const auto timeouts = result.errors.find("timeout");
  findings.compare_count("timeouts", timeouts == result.errors.end() ? 0 : timeouts->second.count,
                         truth.timeouts);

  for (std::size_t i = 0; i < truth.steps.size(); ++i) {
    const stats::Step& step = result.steps.at(i);
    compare_requests(step.name + ":", step, truth.steps[i], findings);
    findings.compare_count(step.name + ":not_yet", step.not_yet, truth.steps[i].not_yet);
  }
  for (const stats::Figure& figure : result.figures) {
    const auto found = truth.times.find(figure.name);
    const Times times = found == truth.times.end() ? Times() : found->second;
    findings.compare(figure.name, figure.times, times.ended);
    findings.compare(figure.name + ".cut_off", figure.cut_off, times.cut_off);
  }
  for (const auto& [name, times] : truth.times) {
    findings.require(find_figure(result.figures, name) != nullptr || (name == "round" && !crowd.has_rounds()),
                     "there is no figure " + name);
  }
  if (crowd.has_rounds()) compare_users(result, truth, findings);
  if (crowd.traffic != Traffic::kScenario) compare_messages(result, truth, findings);
  if (crowd.traffic == Traffic::kChat) compare_tokens(result, truth, findings);
}

}  // namespace hello::simulation::users
