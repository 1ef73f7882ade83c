#pragma once

#include <atomic>

#include "engine/phases.hpp"
#include "engine/user.hpp"
#include "results/result.hpp"

namespace hello::load {

/// How many users all threads of a run have.
struct Headcount {
  std::atomic<std::uint64_t> present = 0;
  std::atomic<std::uint64_t> peak = 0;  ///< In the window.
};

/// Counts one thread's users and rounds. It is told the time, and never reads a clock.
class UserLog {
 public:
  /// `phases` and `headcount` outlive the log.
  UserLog(const Phases& phases, Headcount& headcount, bool has_rounds)
      : phases_(phases), headcount_(headcount), has_rounds_(has_rounds) {}

  void arrived(std::uint64_t count, TimePoint now) {
    present_ += count;
    headcount_.present += count;
    note_peak(now);
  }
  void left(TimePoint now) {
    --present_;
    --headcount_.present;
    if (now > phases_.window().start) ++users_.started;
  }
  void dropped(std::uint64_t count, TimePoint due) {
    if (due >= phases_.window().start) users_.dropped += count;
  }
  /// Call it when the window begins, too.
  void note_peak(TimePoint now) {
    if (now < phases_.window().start) return;
    const std::uint64_t present = headcount_.present;
    for (std::uint64_t peak = headcount_.peak;
         peak < present && !headcount_.peak.compare_exchange_weak(peak, present);) {
    }
  }

  void round_ended(bool is_complete, Duration time, TimePoint now) {
    if (!has_rounds_ || now <= phases_.window().start) return;
    ++(is_complete ? rounds_.completed : rounds_.failed);
    if (is_complete) round_times_.record(time);
  }

  /// At the end of the run, for the users whose last attempt at setup failed.
  void stuck_in_setup(std::uint64_t count) { users_.stuck_in_setup += count; }

  /// For the figures of a run that is still going.
  void copy_to(stats::Result& counts) const {
    counts.users = users_;
    if (!has_rounds_) return;
    counts.rounds = rounds_;
    counts.round.add(round_times_);
  }

  /// Leaves `peak` to the runner, since the threads' peaks need not fall together.
  void add_to(stats::Result& result) {
    users_.started += present_;
    result.users = users_;
    if (!has_rounds_) return;
    result.rounds = rounds_;
    result.round = std::move(round_times_);
  }

 private:
  const Phases& phases_;
  Headcount& headcount_;
  const bool has_rounds_;
  std::uint64_t present_ = 0;
  stats::Users users_;
  stats::Rounds rounds_;
  stats::Histogram round_times_;
};

}  // namespace hello::load
