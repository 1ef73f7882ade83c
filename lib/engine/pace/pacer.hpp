#pragma once

#include "engine/pace/request_numbers.hpp"
#include "engine/phases.hpp"

namespace hello::load {

/// A request that has fallen due.
struct DueRequest {
  std::uint64_t number;          ///< Unique in the whole job.
  TimePoint due;                 ///< Its latency counts from here.
  bool was_handed_over = false;  ///< It first waited for the connections of another thread.
};

/// Says when one thread's requests are due, and nothing else. It never reads a clock.
///
/// In a closed loop a request is due as soon as a user is ready for it. In an open loop the schedule says,
/// and requests that nobody has taken wait in no queue: the schedule simply stays behind the clock.
class Pacer {
 public:
  /// Requests that were due at about the same time.
  struct Backlog {
    TimePoint due;
    std::uint64_t count;
  };

  /// All three outlive the pacer. `phases` may change meanwhile.
  Pacer(const LoadSettings& settings, const Phases& phases, RequestNumbers& numbers, Shard thread)
      : settings_(settings), phases_(phases), numbers_(numbers), thread_(thread) {}

  /// Begins the warm-up or the window. What was still due before is forgotten.
  void begin(Phase phase);

  /// Nothing falls due from `now` until `release`. A schedule then goes on where it was.
  void hold(TimePoint now) { held_since_ = std::min(held_since_, now); }
  void release(TimePoint now);
  /// kNever unless it is held.
  TimePoint held_since() const { return held_since_; }

  bool follows_schedule() const { return settings_.request_rate() != nullptr; }
  std::uint32_t threads() const { return thread_.count; }

  /// The next request, if one is due by `now` for a user that has been ready since `ready_since`.
  std::optional<DueRequest> take(TimePoint ready_since, TimePoint now) {
    if (schedule_) return take_scheduled(now);
    // The user may have read the clock a moment after the caller did.
    const TimePoint due = std::max(span_->start, std::min(ready_since, now));
    // A request of the window is sent however late. One of the warm-up is not worth sending after it.
    if ((span_ == &phases_.window() ? due : std::max(due, now)) >= end()) return std::nullopt;
    const std::optional<std::uint64_t> number = numbers_.take();
    if (!number) return std::nullopt;
    return DueRequest{settings_.shard.position(*number), due};
  }

  /// When the schedule's next request is due. kNever if it has no more, and in a closed loop.
  TimePoint next_due() const { return next_due_ < end() ? next_due_ : kNever; }

  /// Gives up the oldest of the requests that were due by `due_by`, if there are any. Many go at once if
  /// their ages at `now` are within 0.1% of each other, so that the cost does not depend on the rate.
  std::optional<Backlog> drop(TimePoint due_by, TimePoint now);

  /// Gives up all that the phase's schedule still holds, and returns how many that is.
  std::uint64_t drop_rest();

  /// Whether no further request of the phase can fall due.
  bool finished(TimePoint now) const;
  /// Whether that is because the count was reached.
  bool count_reached() const;

 private:
  static constexpr Span kNotBegun{};

  std::optional<DueRequest> take_scheduled(TimePoint now);
  void look_ahead();
  TimePoint start() const { return span_->start + time_held_; }
  TimePoint end() const { return std::min(span_->end, held_since_); }

  const LoadSettings& settings_;
  const Phases& phases_;
  RequestNumbers::Batch numbers_;
  Shard thread_;
  const Span* span_ = &kNotBegun;
  std::optional<Schedule> schedule_;
  TimePoint next_due_ = kNever;
  TimePoint held_since_ = kNever;
  Duration time_held_{};
};

}  // namespace hello::load
