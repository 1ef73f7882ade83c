#pragma once

#include "engine/phases.hpp"
#include "results/result.hpp"

namespace hello::load {

/// Cuts one thread's run into seconds, starting anew with each phase. It never reads a clock.
class IntervalLog {
 public:
  explicit IntervalLog(const Phases& phases) : phases_(phases) {}

  /// Call this each time that the phases have changed.
  void follow_phases();

  /// The interval that holds `now`, or the current one if that began later.
  stats::Interval& at(TimePoint now) {
    while (now >= span_.end) begin_next();
    return current_;
  }
  /// Adds to the latency of the interval that `at` returned last.
  void record(Duration latency, std::uint64_t times = 1) { latency_.record(latency, times); }

  void set_users(std::uint64_t present, TimePoint now) {
    at(now);
    add_user_time(now);
    users_ = present;
  }

  /// The intervals that have ended so far. Their starts count from the first.
  const std::vector<stats::Interval>& closed() const { return closed_; }

  /// Gives `result` the intervals, and the traffic of those inside the window.
  void finish(TimePoint now, stats::Result& result);

 private:
  void begin(TimePoint start);
  void begin_next();
  void add_user_time(TimePoint until);
  void close(TimePoint end);
  TimePoint end_of_phase() const;

  const Phases& phases_;
  TimePoint origin_ = kNever;  ///< Until `finish`, the intervals' starts count from here.
  Span span_;
  stats::Interval current_;
  stats::Histogram latency_;
  std::uint64_t users_ = 0;
  TimePoint users_since_;
  std::vector<stats::Interval> closed_;
};

/// Ends the window of a merged result at `seconds`, when that was not known beforehand.
void close_window(stats::Result& result, double seconds);

}  // namespace hello::load
