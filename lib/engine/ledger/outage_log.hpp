#pragma once

#include <vector>

#include "engine/phases.hpp"

namespace hello::load {

/// Finds the stretches of time in which every attempt that one thread began failed. A closed loop makes few
/// attempts while a server is down, so only their time, and not their number, shows how bad that was.
class OutageLog {
 public:
  /// An attempt that began at `began` has succeeded, which ends any outage.
  void succeeded(TimePoint began, TimePoint now) {
    if (is_failing_) [[unlikely]] {
      end_stretch(began);
    }
    // A response that began and then stalled is reported late, with the time of its first byte.
    last_success_ = std::max(last_success_, now);
    last_success_began_ = std::max(last_success_began_, began);
  }

  /// A request has failed. One could be chance, so an outage takes three that began one after another, and
  /// 10 ms. One that timed out will do, since a thread with one or two connections shows no more of a server
  /// that hangs.
  void failed(TimePoint began, TimePoint now, bool timed_out = false);
  /// An attempt to connect has failed while no connection was open, which is an outage by itself.
  void unreachable(TimePoint began, TimePoint now);
  /// A connection has opened. That ends an outage only if its last sign was a failure to connect.
  void reached(TimePoint now);

  /// The outages in order. One that has not ended lasts until `now`.
  std::vector<Span> finish(TimePoint now);

 private:
  void end_stretch(TimePoint end);

  std::vector<Span> outages_;
  TimePoint last_success_;
  TimePoint last_success_began_;

  bool is_failing_ = false;
  Span stretch_;                ///< From the start of the first failed attempt to the latest failure.
  std::uint64_t failures_ = 0;  ///< In the stretch.
  bool is_certain_ = false;
  bool last_was_unreachable_ = false;
};

}  // namespace hello::load
