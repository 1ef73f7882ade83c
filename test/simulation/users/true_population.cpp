// How many users there were, and how many of them or of their connections got nowhere. The declaration is in
// truth.hpp.
#include <algorithm>
#include <map>

#include "truth.hpp"

namespace hello::simulation::users {
namespace {

Count peak_of(const Case& seen, std::uint32_t shard) {
  Count peak;
  for (const Visit& newest : seen.evidence.visits) {
    const TimePoint time = std::max(newest.arrived, seen.trial.window.start);
    Count present;
    for (const Visit& visit : seen.evidence.visits) {
      if (visit.shard == shard && visit.arrived <= time && visit.left >= time)
        present.add(1, visit.left > time);
    }
    peak = {std::max(peak.low, present.low), std::max(peak.high, present.high)};
  }
  return peak;
}

/// How long a setup may have taken by `now`, for its user to have only just arrived.
Duration grace_at(const Case& seen, const Truth& truth, std::uint32_t shard, TimePoint now) {
  Duration longest{};
  for (const Setup& passed : truth.passed_setups) {
    if (passed.shard == shard && passed.end.low <= now) longest = std::max(longest, passed.busy.low);
  }
  const Span& window = seen.trial.window;
  const Duration half = (std::min(window.end, now + 2 * seen.job.timeout) - window.start) / 2;
  return std::max(2 * longest, std::min<Duration>(half, longest == 0s ? seen.job.timeout : 1s));
}

Count stuck_of(const Case& seen, const Truth& truth) {
  Count stuck;
  for (const Setup& setup : truth.unfinished_setups) {
    std::vector<Duration> graces{grace_at(seen, truth, setup.shard, setup.end.low - 1ns),
                                 grace_at(seen, truth, setup.shard, setup.end.high)};
    for (const Setup& passed : truth.passed_setups) {
      if (passed.end.low >= setup.end.low && passed.end.low <= setup.end.high)
        graces.push_back(grace_at(seen, truth, setup.shard, passed.end.low));
    }
    const auto [least, most] = std::ranges::minmax(graces);
    if (setup.follows_failure || setup.busy.high > least)
      stuck.add(1, setup.follows_failure || setup.busy.low > most);
  }
  return stuck;
}

/// What happened on one of the connections that the run asked for.
struct Seat {
  struct Ending {
    TimePoint sent;
    TimePoint first_byte;
  };

  /// Since when its requests have gone unanswered.
  TimePoint unserved_since() const {
    TimePoint since = kNever;
    TimePoint heard;
    for (const auto& [end, request] : endings) {
      if (request.first_byte != kNever) heard = std::max(heard, request.first_byte);
      since = request.first_byte != kNever ? kNever : std::min(since, std::max(request.sent, heard));
    }
    return since;
  }

  bool was_used = false;
  bool was_written_to = false;
  TimePoint last_heard;                      ///< Zero if no response began in time.
  std::multimap<TimePoint, Ending> endings;  ///< Of the users that stayed to the end.
};

std::vector<Seat> seats_of(const Case& seen, const std::vector<std::vector<Fate>>& fates) {
  std::vector<Seat> seats(seen.crowd.seats);
  for (std::size_t user = 0; user < fates.size(); ++user) {
    const Visit& visit = seen.evidence.visits[user];
    Seat& seat = seats.at(visit.index / seen.crowd.in_flight);
    for (std::size_t i = 0; i < visit.turns.size(); ++i) {
      const Fate& fate = fates[user][i];
      seat.was_used = true;
      if (seen.job.count || visit.left >= seen.trial.window.end)
        seat.endings.insert({fate.end, {visit.turns[i].sent, fate.first_byte}});
      for (const auto& [arrival, piece] : visit.turns[i].writes) {
        if (piece == Piece::kBreak || piece == Piece::kKeepAlive) continue;
        seat.was_written_to = true;
        if (arrival <= fate.end) seat.last_heard = std::max(seat.last_heard, arrival);
      }
    }
  }
  return seats;
}

/// The connections that waited in vain: all along, or from the middle of the window on.
Count starved_of(const Case& seen, const std::vector<std::vector<Fate>>& fates) {
  const Trial& trial = seen.trial;
  const auto halfway_to = [&](TimePoint end) { return trial.window.start + (end - trial.window.start) / 2; };
  const TimePoint middle = halfway_to(seen.job.count ? trial.finish : trial.window.end);
  // The server cannot tell whose attempt to connect it has refused, or has left waiting.
  const bool was_out_of_reach = !seen.evidence.refusals.empty() ||
                                (trial.freeze.start < middle && trial.freeze.end >= trial.window.end - 10ms);
  Count starved;
  for (const Seat& seat : seats_of(seen, fates)) {
    const TimePoint since = seat.unserved_since();
    // With a count, each thread has a middle of its own.
    const bool has_waited =
        since != kNever && since < (seen.job.count ? halfway_to(seat.endings.rbegin()->first) : middle);
    if (has_waited || (seat.was_used && !seat.was_written_to)) {
      starved.add(1);
    } else if (since < middle || (seat.was_used && seat.last_heard == TimePoint()) ||
               (was_out_of_reach && seat.last_heard < middle)) {
      starved.add(1, /*is_certain=*/false);
    }
  }
  const std::uint64_t opened = seen.evidence.sockets_accepted;
  if (!seen.evidence.refusals.empty() && !seen.crowd.has_own_users() && opened < seen.crowd.seats)
    starved.low = std::max(starved.low, seen.crowd.seats - opened);
  return starved;
}

}  // namespace

void add_population(const Case& seen, const std::vector<std::vector<Fate>>& fates, Truth& truth) {
  truth.users = std::ranges::count_if(
      seen.evidence.visits, [&](const Visit& visit) { return visit.left > seen.trial.window.start; });
  for (std::uint32_t shard = 0; shard < seen.job.shards; ++shard) {
    const Count peak = peak_of(seen, shard);
    truth.peak = {truth.peak.low + peak.low, truth.peak.high + peak.high};
  }
  truth.stuck = stuck_of(seen, truth);
  if (seen.crowd.pace != Pace::kArrivals) truth.starved = starved_of(seen, fates);
}

}  // namespace hello::simulation::users
