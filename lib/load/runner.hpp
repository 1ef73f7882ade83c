#pragma once

#include <functional>

#include "load/run_settings.hpp"
#include "load/workload.hpp"
#include "stats/progress.hpp"
#include "stats/result.hpp"

namespace hello::load {

struct RunHooks {
  /// If set, the run stops with a partial result when this descriptor becomes readable. It is not read from.
  int interrupt_descriptor = -1;
  /// Called about four times a second, on the caller's thread.
  std::function<void(const stats::Progress&)> on_progress;
};

/// Connects, warms up, measures, and waits for the requests in flight. The caller adds `config` and the
/// statistical warnings. Throws a StartError if no connection can be made, or a limit of this machine is in
/// the way.
stats::Result run(const RunSettings& settings, const http::Target& target, const Workload& workload,
                  const RunHooks& hooks);

}  // namespace hello::load
