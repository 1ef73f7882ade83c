// How each request must have ended, given what the server wrote. The declarations are in truth.hpp.
#include <fmt/format.h>

#include <algorithm>

#include "truth.hpp"

namespace hello::simulation::users {
namespace {

bool is_message(Piece piece) {
  return piece == Piece::kMessage || piece == Piece::kText || piece == Piece::kLastMessage;
}

std::uint64_t messages_by(const Turn& turn, TimePoint time) {
  return std::ranges::count_if(
      turn.writes, [&](const Write& write) { return write.arrival <= time && is_message(write.piece); });
}

bool must_end(const Crowd& crowd, std::uint64_t messages) {
  return crowd.traffic == Traffic::kChat ||
         (crowd.expects_messages && (crowd.traffic == Traffic::kGrpc || messages < crowd.messages));
}

/// When a stream that has brought a message first shows life, once its user is no longer wanted.
TimePoint sign_of_life(const Case& seen, const Visit& visit, const Turn& turn) {
  if (!seen.crowd.has_streams() || turn.writes.empty()) return kNever;
  TimePoint first = kNever;
  const auto consider = [&](TimePoint time) {
    const std::uint64_t messages = messages_by(turn, time);
    if (messages > 0 && !must_end(seen.crowd, messages)) first = std::min(first, time);
  };
  for (const Write& write : turn.writes) {
    if (!seen.is_wanted(visit.index, write.arrival)) consider(write.arrival);
  }
  if (!seen.crowd.http2) return first;
  for (const Span& stay : seen.stays_of(visit.index)) {
    if (stay.end == kNever || turn.writes.front().arrival > stay.end) continue;
    if (must_end(seen.crowd, messages_by(turn, stay.end))) continue;
    const Span& freeze = seen.trial.freeze;
    const TimePoint ping = stay.end + seen.job.link_delay;
    consider((ping >= freeze.start && ping < freeze.end ? freeze.end : ping) + seen.job.link_delay);
  }
  return first;
}

std::optional<Outcome> outcome_of(Piece piece) {
  if (piece == Piece::kReply || piece == Piece::kEnd) return Outcome::kValid;
  if (piece == Piece::kNotYet) return Outcome::kNotYet;
  if (piece == Piece::kError || piece == Piece::kErrorText || piece == Piece::kBreak) return Outcome::kFailed;
  return std::nullopt;
}

/// Whether the piece starts `--timeout` again.
bool is_progress(const Crowd& crowd, Piece piece) {
  if (crowd.traffic == Traffic::kChat) return piece == Piece::kText;
  return crowd.has_streams() && (is_message(piece) || piece == Piece::kKeepAlive);
}

Fate follow_answer(const Case& seen, const Visit& visit, const Turn& turn) {
  const Crowd& crowd = seen.crowd;
  const TimePoint window_end = seen.trial.window.end;
  const TimePoint closing = std::min(sign_of_life(seen, visit, turn),
                                     window_end == kNever ? kNever : window_end + seen.job.timeout);
  TimePoint deadline = turn.sent + seen.job.timeout;
  Fate fate;
  bool has_error_status = false;
  for (const auto& [arrival, piece] : turn.writes) {
    if (arrival > std::min(deadline, closing)) break;
    if (piece != Piece::kRedirect && piece != Piece::kBreak && piece != Piece::kKeepAlive)
      fate.first_byte = std::min(fate.first_byte, arrival);
    has_error_status = has_error_status || piece == Piece::kErrorHead;
    if (is_message(piece)) fate.messages.push_back(arrival);
    if (piece == Piece::kText) fate.texts.push_back(arrival);
    if (is_progress(crowd, piece)) deadline = arrival + seen.job.timeout;
    if (const std::optional<Outcome> outcome = outcome_of(piece)) {
      fate.outcome = *outcome;
      fate.end = arrival;
      return fate;
    }
  }
  fate.end = std::min(deadline, closing);
  if (has_error_status) {
    fate.outcome = Outcome::kFailed;
  } else if (deadline <= closing) {
    fate.outcome = Outcome::kTimedOut;
  } else if (fate.messages.empty()) {
    fate.outcome = fate.first_byte != kNever ? Outcome::kFailed : Outcome::kUnfinished;
  } else {
    const bool is_wedged = must_end(crowd, fate.messages.size()) && fate.messages.back() < window_end;
    fate.outcome = is_wedged ? Outcome::kUnfinished : Outcome::kLeftOpen;
  }
  fate.had_to_end = fate.outcome == Outcome::kLeftOpen && must_end(crowd, fate.messages.size());
  fate.was_given_up = !has_error_status && fate.outcome != Outcome::kLeftOpen;
  return fate;
}

/// A request that never reached the server fails with its connection. Only the user knows which attempt to
/// connect that was, but the server must have refused one just then, or have been frozen.
void allow_for_failure_to_connect(const Case& seen, const Turn& turn, Fate& fate) {
  if (turn.read_at < turn.noticed || turn.noticed > fate.end) return;
  const Span& freeze = seen.trial.freeze;
  const bool was_refused = std::ranges::count(seen.evidence.refusals, turn.noticed) > 0;
  const bool was_frozen = turn.noticed > freeze.start && turn.noticed - 4 * seen.job.link_delay < freeze.end;
  if (was_refused || (was_frozen && (seen.crowd.http2 || seen.crowd.traffic == Traffic::kWebSocket)))
    fate = {
        .outcome = Outcome::kFailed, .end = turn.noticed, .was_given_up = true, .may_be_unconnected = true};
}

}  // namespace

std::vector<Span> Case::stays_of(std::uint64_t user) const {
  if (crowd.pace != Pace::kStages) return {{TimePoint(), trial.window.end}};
  std::vector<Span> stays;
  double seconds = 0;
  std::uint64_t before = 0;
  for (const auto& [length, after] : crowd.stages) {
    if ((before > user) != (after > user)) {
      const auto from = static_cast<double>(before);
      const double share = (static_cast<double>(user) - from) / (static_cast<double>(after) - from);
      const TimePoint time = trial.start + from_seconds(seconds + share * to_seconds(length));
      if (time >= trial.window.end) break;
      if (after > user) stays.push_back({time, trial.window.end});
      if (after <= user) stays.back().end = time;
    }
    seconds += to_seconds(length);
    before = after;
  }
  return stays;
}

bool Case::is_wanted(std::uint64_t user, TimePoint time) const {
  return std::ranges::any_of(stays_of(user),
                             [&](const Span& stay) { return time >= stay.start && time < stay.end; });
}

std::vector<Fate> fates_of(const Case& seen, const Visit& visit, Findings& findings) {
  std::vector<Fate> fates;
  TimePoint polling_since = kNever;
  for (const Turn& turn : visit.turns) {
    Fate fate = follow_answer(seen, visit, turn);
    allow_for_failure_to_connect(seen, turn, fate);
    polling_since = std::min(polling_since, turn.sent);
    if (fate.outcome == Outcome::kNotYet && fate.end - polling_since >= seen.crowd.poll_limit)
      fate.outcome = Outcome::kFailed;
    if (fate.outcome != Outcome::kNotYet) polling_since = kNever;
    if (turn.noticed != kNever && abs(turn.noticed - fate.end) > 2ns) {
      const auto offset = [&](TimePoint time) { return to_seconds(time - seen.trial.start); };
      findings.require(
          false,
          fmt::format("request {} of user {}, sent at {} s, ended at {} s and not at {} s", fates.size(),
                      visit.index, offset(turn.sent), offset(turn.noticed), offset(fate.end)));
    }
    fates.push_back(std::move(fate));
  }
  return fates;
}

}  // namespace hello::simulation::users
