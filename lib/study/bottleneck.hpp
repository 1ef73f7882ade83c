#pragma once

#include <optional>
#include <string>

#include "results/result.hpp"

namespace hello::study {

/// How much CPU a server could have used.
struct ServerRoom {
  /// Known for the hello that a study starts, which never makes a request wait while a thread is idle.
  std::optional<double> threads;
  /// The cores that it shares with the generator, if it runs on this machine.
  std::optional<double> shared_cores;
};

/// What limited a run: `link`, `server`, `generator` or `connections` (too few to keep anything busy), or
/// `rate` if it kept to the rate that it was given. Empty if no response was valid.
std::string find_bottleneck(const stats::Result& result, const ServerRoom& room);

}  // namespace hello::study
