#pragma once

#include "engine/phases.hpp"

namespace hello::load {

/// Tells whether the server was stalled while the generator was held up. A request that was written late
/// would then have waited for the server all the same, so its lateness stays in its latency.
class StallWatch {
 public:
  void note_lapse(const Span& lapse) {
    lapse_ = lapse;
    unusual_ = 3 * usual_;
  }

  /// A request has been waiting for the server over all of `wait`.
  void note_wait(const Span& wait) {
    if (wait.start <= lapse_.start && wait.end > lapse_.end && wait.end - wait.start > unusual_)
      stalled_until_ = lapse_.end;
  }
  void note_answer(const Span& wait) {
    note_wait(wait);
    usual_ += (wait.end - wait.start - usual_) / (usual_ == Duration() ? 1 : 16);
  }

  bool was_stalled_after(TimePoint time) const { return stalled_until_ > time; }

 private:
  Span lapse_;
  Duration usual_{};
  Duration unusual_{};
  TimePoint stalled_until_;
};

}  // namespace hello::load
