#include "checks.hpp"

#include "judge/verdict.hpp"

namespace hello::simulation {
namespace {

void check_completeness(const Trial& trial, Findings& findings) {
  const stats::Result& result = *trial.result;
  findings.require(result.internal_error.empty(), "the generator failed: " + result.internal_error);
  findings.require(trial.interrupted == kNever || trial.scenario.interruption, "the run never ended");
  findings.require(trial.interrupted == kNever || !result.complete, "an interrupted run counts as complete");
  if (!trial.gave_up()) return;
  const auto is_open_at_the_end = [&](const SocketLog& socket) {
    return trial.seen(socket.ready) < trial.finish && trial.seen(socket.ended) > trial.finish &&
           trial.left(socket.client_close_arrived) >= trial.finish;
  };
  findings.require(
      !trial.scenario.run.duration && std::ranges::none_of(trial.log.sockets, is_open_at_the_end),
      "the generator gave up on a server that it could reach");
}

}  // namespace

std::string check(const Trial& trial) {
  Findings findings;
  if (!trial.result) {
    const auto opened = [&](const SocketLog& socket) {
      return trial.seen(socket.ready) < trial.left(socket.client_close_arrived);
    };
    findings.require(std::ranges::none_of(trial.log.sockets, opened),
                     "it had a connection, but did not start");
    return findings.text();
  }
  check_completeness(trial, findings);
  if (trial.interrupted <= trial.window.start) {
    findings.compare("seconds", trial.result->seconds, 0);
    findings.require(!stats::judge(*trial.result, {}).passed, "a run with no window passed");
    return findings.text();
  }
  Truth truth{find_fates(trial, findings)};
  find_due_times(trial, truth, findings);
  if (!findings.empty()) return findings.text();

  const Tally tally = check_requests(trial, truth, findings);
  check_traffic(trial, truth, findings);
  check_time(trial, truth, findings);
  check_outages(trial, truth, findings);
  if (findings.empty()) check_verdict(trial, tally, findings);
  return findings.text();
}

}  // namespace hello::simulation
