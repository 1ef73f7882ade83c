#pragma once

#include <span>
#include <string_view>

#include "collector/sink/sink.hpp"

// What the sinks have in common.

namespace hello::sink {

/// Hands tickets back, with one call for each listener. Reorders them.
void notify_listeners(std::span<Ticket*> tickets);

/// Logs when a sink fails and when it recovers, but at most a pair of lines in 10 s. Not thread-safe.
class ProblemLog {
 public:
  /// An empty `problem` says that the sink works.
  void update(std::string_view problem);

 private:
  bool failure_logged_ = false;
  TimePoint quiet_until_;
};

}  // namespace hello::sink
