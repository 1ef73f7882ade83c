#pragma once

#include <poll.h>

#include "base/signals.hpp"

namespace hello::study {

/// Thrown through a run, so that its processes and its link are removed on the way out.
struct Interrupted {
  int signal;
};

/// A study's only way to wait.
class Interruption {
 public:
  /// Returns after a moment, or throws Interrupted.
  void pause() const {
    pollfd waiting{stop_descriptor_, POLLIN};
    if (::poll(&waiting, 1, 20) > 0) throw Interrupted{stop_signal()};
  }

 private:
  int stop_descriptor_ = catch_stop_signals();
};

}  // namespace hello::study
