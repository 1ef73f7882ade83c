#pragma once

#include <set>

#include "findings.hpp"
#include "trial.hpp"

// What really happened in a trial, worked out from the server's log, the link's delay and the schedule's
// formula. Nothing here looks at the generator's figures.

namespace hello::simulation {

/// What became of a request that began.
struct Fate : DiaryEntry {
  enum class Outcome { kValid, kFailed, kUnfinished };

  Outcome outcome = Outcome::kFailed;
  /// Of a failure. There are several if they struck at the same instant, so that any of them is right.
  std::set<std::string> causes;
  Range<TimePoint> due;
  TimePoint first_byte = kNever;
  int status = 0;
  Count resends;
  Count close_races;
  std::size_t request_size = 0;
  std::size_t response_size = 0;

  bool is_valid() const { return outcome == Outcome::kValid; }
  bool may_have_timed_out() const { return causes.contains("timeout"); }
  bool timed_out() const { return may_have_timed_out() && causes.size() == 1; }
};

/// A request that fell due, and never began.
struct Unsent {
  Range<TimePoint> dropped;
  Range<Duration> age;
  bool in_window = true;
  bool is_certain = true;
};

struct Truth {
  std::vector<Fate> fates;  ///< In the order in which they began.
  std::vector<Unsent> unsent;
};

/// Also notes in `findings` each request that ended when it should not have, or was processed twice.
std::vector<Fate> find_fates(const Trial& trial, Findings& findings);

/// When the area under the rate reaches `arrivals`. Empty if it never does.
std::optional<Duration> time_of(const std::vector<load::Stage>& stages, double arrivals);

/// Sets each fate's due time, and finds the unsent. Also notes in `findings` where the generator strayed from
/// the schedule, or lost some of a user's time.
void find_due_times(const Trial& trial, Truth& truth, Findings& findings);

}  // namespace hello::simulation
