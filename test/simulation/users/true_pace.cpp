// Whether the load that was asked for was applied, and how much was not. The declaration is in truth.hpp.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "truth.hpp"

namespace hello::simulation::users {
namespace {

/// A thread looks for requests that have waited too long at least this often.
constexpr Duration kReviewPeriod = 100ms;
/// A thread may sleep for this long, although a request is due sooner.
constexpr Duration kShortestSleep = 40us;

bool is_same_time(TimePoint a, TimePoint b) {
  return abs(a - b) <= 2ns;
}

/// It is given up after `--timeout`, or when the run ends.
void add_unsent(const Case& seen, TimePoint due, Truth& truth) {
  ++truth.unsent;
  const Range<Duration> age{std::min(seen.job.timeout, seen.trial.window.end - due),
                            seen.job.timeout + kReviewPeriod};
  truth.requests.latency.add(age);
  truth.first_byte.add(age);
}

bool was_idle(const Case& seen, std::uint64_t user, TimePoint time) {
  const auto visit = std::ranges::find(seen.evidence.visits, user, &Visit::index);
  return visit->waiting_since < time ||
         std::ranges::any_of(
             visit->turns,
             [&](const Turn& turn) { return turn.ready < time && turn.sent > time + kShortestSleep; });
}

void follow_request_rate(const Case& seen, Truth& truth, Findings& findings) {
  const Span& window = seen.trial.window;
  std::map<std::uint64_t, TimePoint> sent_at;
  for (const Visit& visit : seen.evidence.visits) {
    for (const Turn& turn : visit.turns) {
      const TimePoint start = turn.due >= window.start ? window.start : seen.trial.start;
      const auto number =
          static_cast<std::uint64_t>(std::llround(to_seconds(turn.due - start) * seen.crowd.rate));
      findings.require(is_same_time(turn.due, seen.slot(start, number)) && turn.due < window.end,
                       "a request was not on the schedule");
      findings.require(turn.sent >= turn.due && turn.sent <= turn.due + seen.job.timeout,
                       "a request was sent early, or after its timeout");
      if (start == window.start)
        findings.require(sent_at.emplace(number, turn.sent).second, number, "was sent twice");
    }
  }
  for (std::uint64_t number = 0; seen.slot(window.start, number) < window.end; ++number) {
    const TimePoint due = seen.slot(window.start, number);
    const auto sent = sent_at.find(number);
    if (sent == sent_at.end()) add_unsent(seen, due, truth);
    const bool has_waited = sent == sent_at.end() || sent->second > due + kShortestSleep;
    const std::uint64_t user = number % seen.crowd.seats * seen.crowd.in_flight;
    if (has_waited && seen.job.is_healthy(seen.crowd))
      findings.require(!was_idle(seen, user, due), number, "waited, although its connection was free");
  }
}

void follow_arrivals(const Case& seen, Truth& truth, Findings& findings) {
  const std::deque<Visit>& visits = seen.evidence.visits;
  std::size_t arrived = 0;
  for (std::uint64_t user = 0; seen.slot(seen.trial.start, user) < seen.trial.window.end; ++user) {
    const TimePoint due = seen.slot(seen.trial.start, user);
    const auto visit = std::ranges::find(visits, user, &Visit::index);
    if (visit != visits.end()) {
      ++arrived;
      findings.require(visit->arrived >= due && visit->arrived <= due + seen.job.timeout,
                       "a user came early, or after its timeout");
      if (is_same_time(visit->arrived, due)) continue;
    } else if (due >= seen.trial.window.start) {
      add_unsent(seen, due, truth);
      ++truth.dropped;
    }
    const auto is_in_the_way = [&](const Visit& other) { return other.index < user && other.left >= due; };
    findings.require(seen.crowd.seats > 0 && std::ranges::any_of(visits, is_in_the_way),
                     "a user was kept out, although there was room");
  }
  findings.compare_count("the number of arrivals", visits.size(), arrived);
}

void follow_seats(const Case& seen, Findings& findings) {
  const std::deque<Visit>& visits = seen.evidence.visits;
  for (std::uint64_t user = 0; user < seen.crowd.seats * seen.crowd.in_flight; ++user) {
    for (const Span& stay : seen.stays_of(user)) {
      const TimePoint latest = seen.crowd.pace == Pace::kStages ? stay.start + 2ns : stay.end;
      const auto is_there = [&](const Visit& visit) {
        return visit.index == user && visit.arrived <= latest && visit.left >= latest;
      };
      findings.compare_count(fmt::format("the number of users with index {}", user),
                             std::ranges::count_if(visits, is_there), 1);
    }
  }
}

/// A request is due when its user is ready, so a wait for a connection or for room is part of its latency.
void follow_closed_loop(const Case& seen, const Visit& visit, Findings& findings) {
  const Span& window = seen.trial.window;
  for (const Turn& turn : visit.turns) {
    const bool is_arrival = seen.crowd.pace == Pace::kArrivals && &turn == &visit.turns.front();
    const TimePoint ready = is_arrival ? seen.slot(seen.trial.start, visit.index) : turn.ready;
    const TimePoint due = std::max(ready, turn.sent >= window.start ? window.start : seen.trial.start);
    findings.require(is_same_time(turn.due, due), "a request does not count from when its user was ready");
    findings.require(seen.is_wanted(visit.index, due + 2ns),
                     "a user sent a request when it should have been gone");
  }
}

}  // namespace

void add_pace(const Case& seen, Truth& truth, Findings& findings) {
  if (seen.crowd.has_request_rate()) {
    follow_request_rate(seen, truth, findings);
  } else {
    for (const Visit& visit : seen.evidence.visits) follow_closed_loop(seen, visit, findings);
  }
  if (seen.crowd.pace == Pace::kArrivals) return follow_arrivals(seen, truth, findings);
  if (!seen.job.count) return follow_seats(seen, findings);
  std::uint64_t turns = 0;
  for (const Visit& visit : seen.evidence.visits) turns += visit.turns.size();
  findings.compare_count("the number of requests", turns, *seen.job.count);
}

}  // namespace hello::simulation::users
