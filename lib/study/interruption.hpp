#pragma once

#include <poll.h>

#include <csignal>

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
    pollfd waiting{signals_.descriptor(), POLLIN};
    if (::poll(&waiting, 1, 20) > 0) throw Interrupted{signals_.wait()};
  }

 private:
  Signals signals_{SIGINT, SIGTERM};
};

}  // namespace hello::study
