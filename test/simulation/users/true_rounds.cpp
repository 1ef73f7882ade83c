// Follows one user through setup and its rounds. The declaration is in truth.hpp.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "truth.hpp"

namespace hello::simulation::users {
namespace {

class Progress {
 public:
  Progress(const Case& seen, std::uint32_t shard, Truth& truth)
      : seen_(seen),
        shard_(shard),
        steps_(seen.crowd.steps),
        truth_(truth),
        setup_steps_(std::ranges::count(steps_, true, &Step::is_setup)) {}

  std::size_t next_step() const { return step_; }
  /// How long the user pauses before it.
  Range<Duration> pause() const { return pause_; }
  /// Whether an arrival has done what it came for.
  bool is_over() const { return is_over_; }

  void take(const Turn& turn, const Fate& fate) {
    const Crowd& crowd = seen_.crowd;
    if (is_polling_) busy_ += crowd.poll_interval;
    busy_ += fate.end - turn.due;
    last_end_ = fate.end;
    is_in_round_ = !is_in_setup();
    is_polling_ = fate.outcome == Outcome::kNotYet;
    pause_ = is_polling_ ? crowd.poll_interval : crowd.think;
    if (is_polling_) return;
    if (fate.outcome == Outcome::kLeftOpen || fate.outcome == Outcome::kUnfinished) {
      if (is_in_round_) cut_round_off(busy_, fate.end);
      return;
    }
    const bool has_failed = !fate.is_valid();
    if (has_failed && seen_.is_measured(turn.due, fate.end)) ++errors_;
    if (is_in_setup()) return has_failed ? fail_setup() : pass_setup_step();
    has_failure_ = has_failure_ || has_failed;
    const bool is_last = ++step_ >= steps_.size();
    if (is_last || (has_failed && steps_[step_].needs_previous)) end_round(/*stopped_short=*/!is_last);
  }

  /// The user went, or its part of the run ended, at some time in `when`.
  void leave(Range<TimePoint> when) {
    when = {std::max(when.low, last_end_), std::max(when.high, last_end_)};
    const auto busy_at = [&](TimePoint time) {
      return busy_ + (is_polling_ ? std::min(time - last_end_, seen_.crowd.poll_interval) : 0s);
    };
    const Range<Duration> busy{busy_at(when.low), busy_at(when.high)};
    if (is_in_round_) return cut_round_off(busy, when.high);
    if (!is_in_setup() || is_over_ || when.high <= seen_.trial.window.start) return;
    truth_.unfinished_setups.push_back({shard_, when, busy, has_setup_failed_});
  }

 private:
  bool is_in_setup() const { return step_ < setup_steps_; }

  void pass_setup_step() {
    if (++step_ == setup_steps_)
      truth_.passed_setups.push_back({shard_, last_end_, std::exchange(busy_, {})});
  }

  /// An arrival that is turned away has failed its round. Any other user tries again.
  void fail_setup() {
    if (seen_.crowd.pace == Pace::kArrivals) {
      has_failure_ = true;
      return end_round(/*stopped_short=*/true);
    }
    has_setup_failed_ = true;
    errors_ = 0;
    step_ = 0;
    busy_ = {};
    pause_ = {250ms, 8s};
  }

  void end_round(bool stopped_short) {
    if (last_end_ > seen_.trial.window.start) {
      ++(has_failure_ ? truth_.rounds.failed : truth_.rounds.completed);
      if (stopped_short) ++truth_.rounds.stopped_short;
      Times& times = truth_.times["round"];
      (has_failure_ ? times.cut_off : times.ended).add(busy_);
    }
    begin_anew();
  }

  void cut_round_off(Range<Duration> busy, TimePoint time) {
    if (time > seen_.trial.window.start) {
      ++(has_failure_ ? truth_.rounds.failed : truth_.rounds.unfinished);
      truth_.times["round"].cut_off.add(busy);
    }
    begin_anew();
  }

  void begin_anew() {
    truth_.rounds.errors += std::exchange(errors_, 0);
    step_ = setup_steps_;
    busy_ = {};
    is_in_round_ = has_failure_ = false;
    is_over_ = seen_.crowd.pace == Pace::kArrivals;
  }

  const Case& seen_;
  const std::uint32_t shard_;
  const std::vector<Step>& steps_;
  Truth& truth_;
  const std::size_t setup_steps_;
  std::size_t step_ = 0;
  Duration busy_{};  ///< In this round or this attempt at setup, without the thinking.
  Range<Duration> pause_;
  TimePoint last_end_;
  std::uint64_t errors_ = 0;  ///< In this round, without those of the warm-up.
  bool is_in_round_ = false;
  bool is_polling_ = false;
  bool has_failure_ = false;
  bool has_setup_failed_ = false;
  bool is_over_ = false;
};

/// A user that is pausing goes with the window, unless its connection is still in use, or its thread has
/// requests left that were due in the window.
Range<TimePoint> departure_of(const Case& seen, const Visit& visit) {
  if (seen.job.count) return {TimePoint(), seen.trial.finish};
  const TimePoint earliest = std::min(visit.left, seen.trial.window.end);
  return {earliest, seen.crowd.has_request_rate() || seen.crowd.in_flight > 1 ? visit.left : earliest};
}

}  // namespace

void add_rounds(const Case& seen, const Visit& visit, const std::vector<Fate>& fates, Truth& truth,
                Findings& findings) {
  const auto require = [&](bool holds, std::string_view otherwise) {
    if (!holds) findings.require(false, fmt::format("user {} {}", visit.index, otherwise));
  };
  Progress progress(seen, visit.shard, truth);
  for (std::size_t i = 0; i < fates.size(); ++i) {
    const Turn& turn = visit.turns[i];
    require(turn.step == progress.next_step() && !progress.is_over(), "sent a step out of turn");
    const Duration pause = i == 0 ? 0s : turn.ready - fates[i - 1].end;
    require(pause >= progress.pause().low - 2ns && pause <= progress.pause().high + 2ns,
            "paused for the wrong time");
    progress.take(turn, fates[i]);
  }

  const TimePoint end = seen.trial.window.end;
  if (!seen.job.count && visit.left < end) {
    require(progress.is_over() || !seen.is_wanted(visit.index, visit.left + 2ns), "left too soon");
  } else if (!seen.job.count && !progress.is_over()) {
    const TimePoint ready = fates.empty() ? visit.arrived : fates.back().end + progress.pause().high;
    require(ready >= end || (seen.crowd.has_request_rate() && visit.waiting_since != kNever),
            "stopped sending");
  }
  progress.leave(departure_of(seen, visit));
}

}  // namespace hello::simulation::users
