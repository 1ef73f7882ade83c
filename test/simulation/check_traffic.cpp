#include <fmt/format.h>

#include "checks.hpp"

namespace hello::simulation {
namespace {

using Phase = stats::Interval::Phase;

/// The requests that ended in a stretch of time.
struct Ended {
  Count valid;
  Count failed;
  Count payload_sent;
  Count payload_received;
  Samples latency;
};

Ended ended_in(const Span& span, const Trial& trial, const Truth& truth) {
  const auto contains = [&](TimePoint time) { return span.start <= time && time < span.end; };
  Ended ended;
  for (const Fate& fate : truth.fates) {
    if (!contains(fate.ended) || fate.outcome == Fate::Outcome::kUnfinished) continue;
    // What fails at the instant of an interruption may count before it or after it.
    const bool is_certain = fate.is_valid() || fate.ended != trial.interrupted;
    (fate.is_valid() ? ended.valid : ended.failed).add(1, is_certain);
    ended.payload_sent.add(fate.request_size);
    ended.payload_received.add(fate.response_size);
    if (fate.is_valid() || fate.may_have_timed_out())
      ended.latency.add(age_at(latency_end(trial, fate), fate),
                        fate.is_valid() || (fate.timed_out() && is_certain));
  }
  for (const Unsent& unsent : truth.unsent) {
    if (unsent.dropped.high < span.start || unsent.dropped.low >= span.end) continue;
    const bool is_certain = unsent.is_certain && contains(unsent.dropped.low) &&
                            contains(unsent.dropped.high) && unsent.dropped.high < trial.interrupted;
    ended.failed.add(1, is_certain);
    if (unsent.in_window) ended.latency.add(unsent.age, is_certain);
  }
  return ended;
}

void check_intervals(const Trial& trial, const Truth& truth, Findings& findings) {
  const stats::Result& result = *trial.result;
  std::uint64_t valid = 0;
  double seconds = 0;
  for (const stats::Interval& interval : result.intervals) {
    valid += interval.valid;
    if (interval.phase == Phase::kDrain) continue;
    const TimePoint start = trial.window.start + from_seconds(interval.start);
    const TimePoint end = interval.phase == Phase::kWarmup ? trial.window.start : trial.window.end;
    if (interval.phase == Phase::kMeasure) seconds += interval.seconds;
    const Ended ended = ended_in({start, std::min(start + 1s, end)}, trial, truth);
    const std::string name = fmt::format("the interval at {:.3f} s: ", interval.start);
    findings.compare_count(name + "valid", interval.valid, ended.valid);
    findings.compare_count(name + "failed", interval.failed, ended.failed);
    findings.compare_count(name + "payload_sent", interval.payload_sent, ended.payload_sent);
    findings.compare_count(name + "payload_received", interval.payload_received, ended.payload_received);
    findings.compare(name + "latency", interval.latency.unpack(), ended.latency);
  }
  findings.compare_count("the valid responses of all intervals", valid,
                         std::ranges::count_if(truth.fates, &Fate::is_valid));
  findings.compare("the length of the window's intervals", seconds, result.seconds);
}

void check_sockets(const Trial& trial, Findings& findings) {
  const stats::Result& result = *trial.result;
  const TimePoint start = trial.awake(trial.window.start);
  Count sent;
  Count received;
  Count opened;
  for (const SocketLog& socket : trial.log.sockets) {
    const TimePoint closed = trial.left(socket.client_close_arrived);
    const TimePoint end = std::min(closed, trial.awake(trial.open_window().end));
    const auto add = [&](Count& bytes, TimePoint time, std::size_t size) {
      if (start <= time && time <= end) bytes.add(size, start < time && time < end);
    };
    // A byte counts as sent once its acknowledgement is back.
    for (const auto& [time, size] : socket.received) add(sent, time + trial.scenario.link_delay, size);
    for (const auto& [time, size] : socket.sent) add(received, trial.seen(time), size);
    if (trial.seen(socket.ready) <= closed) opened.add(1, trial.seen(socket.ready) < closed);
  }
  findings.compare_count("socket_sent", result.traffic.socket_sent, sent);
  findings.compare_count("socket_received", result.traffic.socket_received, received);
  findings.compare_count("connections.asked", result.connections.asked, trial.scenario.run.connections);
  findings.compare_count("connections.opened", result.connections.opened, opened);
}

/// These are only bounds, since the log does not say whose an unused socket was. The seeds in users/ are
/// exact.
void check_starved(const Trial& trial, const Truth& truth, Findings& findings) {
  std::set<std::size_t> used;
  std::set<std::size_t> written_to;
  std::map<std::size_t, const Fate*> last_to_end;
  for (const Fate& fate : truth.fates) {
    const std::size_t connection = trial.connection_of(fate.user);
    used.insert(connection);
    const Fate*& last = last_to_end.try_emplace(connection, &fate).first->second;
    if (fate.ended > last->ended || (fate.ended == last->ended && fate.status == 0)) last = &fate;
    const auto copies = trial.log.arrivals.find(fate.number);
    const auto was_answered = [](const Arrival& copy) { return copy.head_sent != kNever; };
    if (copies != trial.log.arrivals.end() && std::ranges::any_of(copies->second, was_answered))
      written_to.insert(connection);
  }
  const auto has_opened = [&](const SocketLog& socket) {
    return trial.seen(socket.ready) < trial.left(socket.client_close_arrived);
  };
  const std::uint64_t asked = trial.scenario.run.connections;
  const std::uint64_t opened = std::ranges::count_if(trial.log.sockets, has_opened);
  const bool have_all_opened = opened == trial.log.sockets.size() && opened >= asked;
  const auto ends_unanswered = [](const auto& last) { return last.second->status == 0; };
  const std::uint64_t left_waiting = std::ranges::count_if(last_to_end, ends_unanswered);
  findings.compare_count(
      "connections.starved", trial.result->connections.starved,
      have_all_opened ? Count(used.size() - written_to.size(), left_waiting) : Count(0, asked));
}

}  // namespace

void check_traffic(const Trial& trial, const Truth& truth, Findings& findings) {
  const stats::Traffic& traffic = trial.result->traffic;
  const Ended ended = ended_in(trial.window, trial, truth);
  findings.compare_count("valid_responses", traffic.valid_responses, ended.valid);
  findings.compare_count("payload_sent", traffic.payload_sent, ended.payload_sent);
  findings.compare_count("payload_received", traffic.payload_received, ended.payload_received);
  check_intervals(trial, truth, findings);
  check_sockets(trial, findings);
  check_starved(trial, truth, findings);
}

}  // namespace hello::simulation
