#pragma once

#include <map>

#include "../findings.hpp"
#include "evidence.hpp"

// What must be reported, worked out from the evidence by the manual's rules. Nothing here reads the result.

namespace hello::simulation::users {

/// One group of a trial.
struct Case {
  const Trial& trial;
  const Job& job;
  const Crowd& crowd;
  const Evidence& evidence;

  bool is_in_window(TimePoint time) const { return time >= trial.window.start && time < trial.window.end; }
  /// Whether something that was due at `due` and ended at `end` has any of its time in the window or after.
  bool is_measured(TimePoint due, TimePoint end) const {
    return due >= trial.window.start || end > trial.window.start;
  }
  /// When request or arrival `number` is due, in a schedule that began at `start`.
  TimePoint slot(TimePoint start, std::uint64_t number) const {
    return start + from_seconds(static_cast<double>(number) / crowd.rate);
  }
  /// When the stages want the user there. None lasts beyond the window.
  std::vector<Span> stays_of(std::uint64_t user) const;
  bool is_wanted(std::uint64_t user, TimePoint time) const;
};

enum class Outcome { kValid, kNotYet, kLeftOpen, kFailed, kTimedOut, kUnfinished };

/// How a turn must have ended.
struct Fate {
  Outcome outcome = Outcome::kUnfinished;
  TimePoint end;
  TimePoint first_byte = kNever;
  bool had_to_end = false;    ///< It was left open, though only its end could show it to be right.
  bool was_given_up = false;  ///< The generator stopped waiting for it.
  /// It may have failed with the attempt to connect, which the evidence cannot tell from its own timeout.
  bool may_be_unconnected = false;
  std::vector<TimePoint> messages;
  std::vector<TimePoint> texts;

  bool is_valid() const { return outcome <= Outcome::kLeftOpen; }
};

/// One for each of the visit's turns.
std::vector<Fate> fates_of(const Case& seen, const Visit& visit, Findings& findings);

struct Times {
  Samples ended;
  Samples cut_off;  ///< Lower bounds.
};

struct Requests {
  std::uint64_t valid = 0;
  std::uint64_t not_yet = 0;
  std::uint64_t failed = 0;
  std::uint64_t unfinished = 0;
  Samples latency;  ///< With the failed and the unsent.
};

/// A user's last attempt at setup, up to when it passed or the user went.
struct Setup {
  std::uint32_t shard = 0;
  Range<TimePoint> end;
  Range<Duration> busy;
  bool follows_failure = false;
};

struct Truth {
  Requests requests;
  std::vector<Requests> steps;
  std::uint64_t unsent = 0;
  std::uint64_t left_open = 0;
  std::uint64_t left_unended = 0;
  std::uint64_t valid_in_window = 0;
  /// By shard: its last answer or message, and the last end of any request. One of them ends a counted run.
  std::map<std::uint32_t, TimePoint> last_answer;
  std::map<std::uint32_t, TimePoint> last_end;
  Count timeouts;
  Count starved;
  Samples first_byte;
  Samples open_ages;

  std::uint64_t messages = 0;
  std::uint64_t tokens_of_ended = 0;  ///< Written in the window, in answers that reached their end.
  std::uint64_t tokens_of_open = 0;
  std::map<std::string, Times> times;  ///< By the name of the figure.

  std::uint64_t users = 0;
  std::uint64_t dropped = 0;
  Count peak;
  std::vector<Setup> passed_setups;
  std::vector<Setup> unfinished_setups;
  Count stuck;
  stats::Rounds rounds;
};

// Each adds its part of the truth, and notes where the users did not behave as the command line asked.
void add_requests(const Case& seen, const Visit& visit, const std::vector<Fate>& fates, Truth& truth);
void add_rounds(const Case& seen, const Visit& visit, const std::vector<Fate>& fates, Truth& truth,
                Findings& findings);
void add_pace(const Case& seen, Truth& truth, Findings& findings);
/// Call it last.
void add_population(const Case& seen, const std::vector<std::vector<Fate>>& fates, Truth& truth);

}  // namespace hello::simulation::users
