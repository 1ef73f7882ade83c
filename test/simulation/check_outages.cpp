// The generator sees an outage only through its attempts, so these figures are checked from both sides. They
// must cover what the attempts prove, and must stay inside the gaps between successes that hold a failure.

#include "checks.hpp"

namespace hello::simulation {
namespace {

/// The longest pause between two attempts to connect.
constexpr Duration kLongestBackoff = 50ms;

// Failed requests prove that the server is failing if there are this many in a row, over this long.
constexpr std::size_t kFewestFailures = 3;
constexpr Duration kShortestFailing = 10ms;

using Spans = std::vector<Span>;

Spans in_both(const Spans& first, const Spans& second) {
  Spans both;
  for (const Span& a : first) {
    for (const Span& b : second) {
      if (a.overlap(b) > 0s) both.push_back({std::max(a.start, b.start), std::min(a.end, b.end)});
    }
  }
  return both;
}

double seconds_in(const Spans& spans) {
  Duration total{};
  for (const Span& span : spans) total += span.end - span.start;
  return to_seconds(total);
}

struct Evidence {
  Spans proven;
  Spans possible;
};

/// Goes through the gaps between one thread's successes. With `any_response`, an error status is a success.
Evidence evidence_of(std::size_t thread, bool any_response, const Trial& trial, const Truth& truth) {
  std::vector<TimePoint> successes{trial.launch, kNever};
  std::vector<Span> failures;
  for (const Fate& fate : truth.fates) {
    if (trial.thread_of(fate.user) != thread || fate.outcome == Fate::Outcome::kUnfinished) continue;
    if (fate.is_valid()) {
      successes.push_back(fate.ended);
    } else if (any_response && fate.status != 0) {
      // Where the rest of the response was held up, an outage may have been noted before this was known.
      if (fate.first_byte == fate.ended) successes.push_back(fate.ended);
    } else {
      failures.push_back({fate.began, fate.ended});
    }
  }
  std::vector<TimePoint> failed_openings;
  for (const SocketLog& socket : trial.log.sockets) {
    const TimePoint closed = trial.left(socket.client_close_arrived);
    if (trial.seen(socket.ready) >= closed) failed_openings.push_back(closed);
  }
  std::ranges::sort(successes);
  Evidence evidence;
  for (std::size_t i = 1; i < successes.size(); ++i) {
    const Span gap{successes[i - 1], successes[i]};
    const auto is_inside = [&](TimePoint time) { return gap.start <= time && time <= gap.end; };
    // A thread that has ended leaves it to the others.
    bool holds_failure = std::ranges::any_of(failed_openings, is_inside) ||
                         (gap.end == kNever && trial.scenario.threads() > 1 && trial.scenario.run.count);
    Span run{kNever, TimePoint()};
    std::size_t in_a_row = 0;
    for (const Span& failure : failures) {
      holds_failure = holds_failure || is_inside(failure.end);
      if (failure.start < gap.start || failure.end <= gap.start || failure.end >= gap.end) continue;
      run = {std::min(run.start, failure.start), std::max(run.end, failure.end)};
      ++in_a_row;
    }
    if (holds_failure) evidence.possible.push_back(gap);
    if (in_a_row >= kFewestFailures && run.end - run.start >= kShortestFailing)
      evidence.proven.push_back(run);
  }
  return evidence;
}

Range<double> seconds_without(bool any_response, const Span& window, const Trial& trial, const Truth& truth) {
  Evidence all{{window}, {window}};
  for (std::size_t thread = 0; thread < trial.scenario.threads(); ++thread) {
    const Evidence own = evidence_of(thread, any_response, trial, truth);
    all = {in_both(all.proven, own.proven), in_both(all.possible, own.possible)};
  }
  return {any_response ? 0 : seconds_in(all.proven), seconds_in(all.possible)};
}

/// The time that the model was down, from when every thread must have tried to connect.
double noticeable_downtime(const Span& window, const Trial& trial, const Truth& truth) {
  const Scenario& scenario = trial.scenario;
  const Span outage = scenario.server.outage.after(trial.launch);
  TimePoint tried = trial.awake(trial.seen(outage.start) + kLongestBackoff);
  // An open loop may connect only when a request is due.
  for (std::size_t thread = 0; thread < scenario.threads() && scenario.is_open_loop(); ++thread) {
    const auto first = std::ranges::find_if(truth.fates, [&](const Fate& fate) {
      return trial.thread_of(fate.user) == thread && fate.began > trial.seen(outage.start);
    });
    if (first == truth.fates.end()) return 0;
    tried = std::max(tried, first->began);
  }
  const TimePoint refused = trial.awake(trial.awake(tried) + 2 * scenario.link_delay);
  return to_seconds(Span{refused, std::min(outage.end, trial.finish)}.overlap(window));
}

}  // namespace

void check_outages(const Trial& trial, const Truth& truth, Findings& findings) {
  const stats::Result& result = *trial.result;
  const Span window{trial.window.start, trial.window.start + from_seconds(result.seconds)};
  findings.compare(
      "outage_seconds", result.outage_seconds.value(),
      {noticeable_downtime(window, trial, truth), seconds_without(true, window, trial, truth).high});
  const Range<double> failing = seconds_without(false, window, trial, truth);
  findings.compare("failing_seconds", result.failing_seconds.value(),
                   {std::max(failing.low, *result.outage_seconds), failing.high});
}

}  // namespace hello::simulation
