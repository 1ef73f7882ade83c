#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "engine/phases.hpp"

namespace hello::load {

/// Remembers when the server was seen to stall, which is when a request waited three times as long as usual.
/// A request that was due then would have waited too, even if the generator had written it in time.
class StallWatch {
 public:
  StallWatch() { stalls_.fill({TimePoint(), TimePoint()}); }

  /// A request has been waiting for the server over all of `wait`.
  void note_wait(const Span& wait) {
    if (wait.end - wait.start <= kUnusual * usual_) return;
    for (Span& stall : stalls_) {
      if (stall.start <= wait.start && wait.end <= stall.end) return;
      if (stall.start != wait.start) continue;
      stall.end = wait.end;
      return;
    }
    // The longer a stall, the longer its backlog lasts.
    *std::ranges::min_element(stalls_, {},
                              [](const Span& stall) { return stall.end + (stall.end - stall.start); }) = wait;
  }

  /// The generator wrote nothing over all of `pause`, although a request was due.
  void note_pause(const Span& pause) {
    if (!pause_ || pause.end - pause.start > pause_->end - pause_->start) pause_ = pause;
  }

  void note_answer(const Span& wait) {
    note_wait(wait);
    if (pause_ && wait.start >= pause_->end) [[unlikely]]
      note_first_answer_after_pause(wait.end);
    const Duration time = wait.end - wait.start;
    // One stall must not make the next look usual.
    usual_ += usual_ == Duration() ? time : (std::min(time, kUnusual * usual_) - usual_) / 16;
  }

  /// How long a stall that was under way at `time` went on.
  Duration stalled_after(TimePoint time) const {
    Duration rest{};
    for (const Span& stall : stalls_) {
      if (stall.start <= time) rest = std::max(rest, stall.end - time);
    }
    return rest;
  }

 private:
  static constexpr int kUnusual = 3;

  /// A server that is silent when a pause ends may have stalled at any time in it. A silence that is short
  /// beside the pause is only the burst of late requests arriving.
  void note_first_answer_after_pause(TimePoint now) {
    const Duration silence = now - pause_->end;
    if (usual_ != Duration() && silence > std::max(kUnusual * usual_, (pause_->end - pause_->start) / 4))
      note_wait({pause_->start, now});
    pause_.reset();
  }

  std::array<Span, 8> stalls_;
  std::optional<Span> pause_;  ///< Until a request that was written after it is answered.
  Duration usual_{};
};

}  // namespace hello::load
