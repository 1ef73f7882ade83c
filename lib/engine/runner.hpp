#pragma once

#include <functional>

#include "engine/phases.hpp"
#include "engine/run_settings.hpp"
#include "engine/workload.hpp"
#include "net/event_loop.hpp"
#include "results/progress.hpp"
#include "results/result.hpp"

namespace hello::load {

struct RunHooks {
  /// If set, the run stops with a partial result when this descriptor becomes readable. It is not read from.
  int interrupt_descriptor = -1;
  /// If set, it is called about four times a second, on the caller's thread. It must not block.
  std::function<void(const stats::Progress&)> on_progress;
};

/// Connects, warms up, measures, and waits for the requests in flight. The caller adds `config` and the
/// statistical warnings. Throws a StartError if no connection can be made, or a limit of this machine is in
/// the way. An exception on one of the run's threads ends it with a partial result that holds the message.
stats::Result run(const RunSettings& settings, const http::Target& target, const Workload& workload,
                  const RunHooks& hooks);

/// Where a run takes place: the real machine, or a `net::Simulation`.
struct RunEnvironment {
  net::EventLoop& loop;        ///< The caller's.
  net::LoopFactory make_loop;  ///< Called once for each of the run's threads.
  /// Asked each time that `loop` has been stopped, and with each report of progress.
  std::function<bool()> is_interrupted = [] { return false; };
  std::function<void(const stats::Progress&)> on_progress;  ///< If not set, no figures are gathered for it.
  /// Called each time that the start or the end of a phase has been decided.
  std::function<void(const Phases&)> on_phases = [](const Phases&) {};
};

stats::Result run_in(const RunEnvironment& environment, const RunSettings& settings,
                     const http::Target& target, const Workload& workload);

}  // namespace hello::load
