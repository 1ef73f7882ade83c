#pragma once

#include <atomic>

#include "engine/ledger/recorder.hpp"
#include "engine/phases.hpp"
#include "engine/user.hpp"
#include "results/result.hpp"

namespace hello::load {

/// How many users all threads of a run have.
struct Headcount {
  std::atomic<std::uint64_t> present = 0;
  std::atomic<std::uint64_t> peak = 0;    ///< In the window.
  std::atomic<Duration> longest_setup{};  ///< Of those that succeeded.
};

/// Counts one thread's users and rounds. It is told the time, and never reads a clock.
class UserLog {
 public:
  /// The references outlive the log. `round` is the figure for a round's time, if rounds are counted.
  UserLog(const Phases& phases, Headcount& headcount, Recorder& recorder,
          std::optional<stats::FigureIndex> round, Duration timeout)
      : phases_(phases), headcount_(headcount), recorder_(recorder), round_(round), timeout_(timeout) {}

  void arrived(std::uint64_t count, TimePoint now) {
    present_ += count;
    headcount_.present += count;
    recorder_.set_users(present_, now);
    note_peak(now);
  }
  void left(TimePoint now) {
    --present_;
    --headcount_.present;
    recorder_.set_users(present_, now);
    if (now > phases_.window().start) ++users_.started;
  }
  void dropped(std::uint64_t count, TimePoint due) {
    if (due >= phases_.window().start) users_.dropped += count;
  }
  /// Call it when the window begins, too.
  void note_peak(TimePoint now) {
    if (now < phases_.window().start) return;
    keep_most(headcount_.peak, headcount_.present.load());
  }

  // Each round ends in exactly one of these.
  void round_completed(Duration time, TimePoint now) {
    if (!counts_round(now)) return;
    ++rounds_.completed;
    recorder_.figure(*round_).times.record(time);
  }
  void round_failed(std::uint32_t errors, bool stopped_short, Duration time, TimePoint now) {
    if (!counts_round(now)) return;
    ++rounds_.failed;
    rounds_.errors += errors;
    recorder_.figure(*round_).cut_off.record(time);
    if (stopped_short) ++rounds_.stopped_short;
  }
  void round_cut_off(Duration time, TimePoint now) {
    if (!counts_round(now)) return;
    ++rounds_.unfinished;
    recorder_.figure(*round_).cut_off.record(time);
  }

  void failed_late(TimePoint now) {
    if (recorder_.is_past_warmup(now)) ++rounds_.late_failures;
  }

  void got_through_setup(Duration time) { keep_most(headcount_.longest_setup, time); }
  /// A user has gone before its setup was done, after being `busy` with its last attempt. It is excused only
  /// if it had just arrived, as judged by how long those took who got through.
  void left_in_setup(bool has_failed, Duration busy, TimePoint now) {
    const Span& window = phases_.window();
    if (now <= window.start) return;
    const Duration half = (std::min(window.end, now + 2 * timeout_) - window.start) / 2;
    const Duration usual = headcount_.longest_setup;
    const Duration allowed =
        std::max(2 * usual, std::min(half, usual == Duration() ? timeout_ : std::chrono::seconds(1)));
    if (has_failed || busy > allowed) ++users_.stuck_in_setup;
  }

  std::optional<stats::Rounds> take_rounds() {
    return round_ ? std::optional(std::exchange(rounds_, {})) : std::nullopt;
  }

  /// Leaves `peak` to the runner, since the threads' peaks need not fall together.
  void copy_to(stats::Result& result) const {
    result.users = users_;
    result.users->started += present_;
    if (round_) result.rounds = rounds_;
  }

 private:
  template <typename Value>
  static void keep_most(std::atomic<Value>& most, Value value) {
    for (Value known = most; known < value && !most.compare_exchange_weak(known, value);) {
    }
  }

  bool counts_round(TimePoint now) const { return round_ && now > phases_.window().start; }

  const Phases& phases_;
  Headcount& headcount_;
  Recorder& recorder_;
  const std::optional<stats::FigureIndex> round_;
  const Duration timeout_;
  std::uint64_t present_ = 0;
  stats::Users users_;
  stats::Rounds rounds_;
};

}  // namespace hello::load
