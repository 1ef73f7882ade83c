#pragma once

#include "truth.hpp"

// Compares the generator's result with the truth.

namespace hello::simulation {

/// All checks. Returns what is wrong, in words, or nothing.
std::string check(const Trial& trial);

/// The true figures of a run, or of one of its steps.
struct Tally {
  Count valid;
  Count failed;
  Count unfinished;
  Count unsent;
  Count resent;
  Count close_races;
  std::map<std::string, Count> causes;
  std::map<int, Count> statuses;
  Samples latency;
  Samples failed_latency;
  Samples all_latency;
  Samples first_byte;
  Samples service_time;
  Samples send_delay;
};

/// The time at which a request's latency ends. One that was lost with another's timeout counts as a timeout
/// in full.
inline TimePoint latency_end(const Trial& trial, const Fate& fate) {
  return fate.may_have_timed_out() ? std::max(fate.ended, fate.began + trial.scenario.timeout) : fate.ended;
}

inline Range<Duration> age_at(TimePoint time, const Fate& fate) {
  return {time - fate.due.high, time - fate.due.low};
}

/// Counts, causes, statuses and histograms, of the run and of each step. Returns the run's.
Tally check_requests(const Trial& trial, const Truth& truth, Findings& findings);
/// Thresholds just below and just above the truth.
void check_verdict(const Trial& trial, const Tally& tally, Findings& findings);
/// Rates, bytes, connections and intervals.
void check_traffic(const Trial& trial, const Truth& truth, Findings& findings);
/// The window's length, the connections' time and the generator's pauses.
void check_time(const Trial& trial, const Truth& truth, Findings& findings);
void check_outages(const Trial& trial, const Truth& truth, Findings& findings);

}  // namespace hello::simulation
