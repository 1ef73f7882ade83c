#pragma once

#include "results/result.hpp"
#include "scenario.hpp"
#include "server_log.hpp"

namespace hello::simulation {

/// What a user can tell of one of its requests by looking at the clock. The checks believe these times only
/// as far as the server's log bears them out.
struct DiaryEntry {
  std::uint64_t number = 0;
  std::size_t user = 0;
  std::size_t step = 0;
  TimePoint ready;  ///< When the user announced it.
  TimePoint began;
  TimePoint ended = kNever;
};

struct Diary {
  std::deque<DiaryEntry> requests;  ///< In the order in which they began.
  /// By user: the pauses as they were asked for.
  std::vector<std::vector<Span>> pauses;
  /// By user: since when it has been waiting to send a request that never began, or kNever.
  std::vector<TimePoint> left_waiting;
};

/// One simulated run: what the generator reported, and the evidence to check that against.
struct Trial {
  Scenario scenario;
  TimePoint launch;
  TimePoint finish;  ///< When the generator returned.
  Span warmup;
  Span window;  ///< As the generator planned it, so neither a count nor an interruption ends it.
  TimePoint interrupted = kNever;
  std::vector<Span> generator_freezes;
  ServerLog log;
  Diary diary;
  std::optional<stats::Result> result;  ///< Empty if the generator refused to start.

  /// The first moment from `time` on at which the generator runs.
  TimePoint awake(TimePoint time) const {
    for (const Span& freeze : generator_freezes) {
      if (freeze.start <= time && time < freeze.end) return freeze.end;
    }
    return time;
  }
  /// When the generator can know of what the server did at `time`.
  TimePoint seen(TimePoint time) const { return time == kNever ? kNever : awake(time + scenario.link_delay); }
  /// When the generator did what reached the server at `time`.
  TimePoint left(TimePoint time) const { return time == kNever ? kNever : time - scenario.link_delay; }

  /// The window, up to any interruption.
  Span open_window() const { return {window.start, std::min(window.end, interrupted)}; }
  bool gave_up() const { return !result->complete && interrupted == kNever; }

  std::size_t connection_of(std::size_t user) const { return user / scenario.run.in_flight; }
  std::size_t thread_of(std::size_t user) const { return connection_of(user) % scenario.threads(); }
};

/// Runs the real generator against the modelled server.
Trial simulate(const Scenario& scenario);

}  // namespace hello::simulation
