#pragma once

#include <functional>
#include <span>

#include "engine/conductor.hpp"
#include "engine/phases.hpp"
#include "engine/settings.hpp"
#include "engine/workload.hpp"
#include "net/event_loop.hpp"
#include "results/progress.hpp"
#include "results/result.hpp"

namespace hello::load {

class RequestLog;

struct RunHooks {
  /// If set, the run stops with a partial result when this descriptor becomes readable. It is not read from.
  int interrupt_descriptor = -1;
  /// If set, it is called about four times a second for each group, on the caller's thread. It must not
  /// block. Returning false ends the run as an interruption does.
  std::function<bool(std::size_t group, const stats::Progress&)> on_progress;
  /// If set, it is called when the window begins, and the window ends when it returns.
  std::function<void(Conductor&)> conduct;
  RequestLog* request_log = nullptr;
};

/// Connects, warms up, measures, and waits for the requests in flight. Returns a result for each group. The
/// caller adds `config` and the statistical warnings. Throws a StartError if no connection can be made, or a
/// limit of this machine is in the way. An exception on one of the run's threads ends it with a partial
/// result that holds the message.
std::vector<stats::Result> run(const RunSettings& settings, std::span<const Group> groups,
                               const RunHooks& hooks);

/// Where a run takes place: the real machine, or a `net::Simulation`.
struct RunEnvironment {
  net::EventLoop& loop;        ///< The caller's.
  net::LoopFactory make_loop;  ///< Called once for each of the run's threads.
  /// Asked each time that `loop` has been stopped, and with each report of progress.
  std::function<bool()> is_interrupted = [] { return false; };
  decltype(RunHooks::on_progress) on_progress;  ///< If not set, no figures are gathered for it.
  /// Called each time that the start or the end of a phase has been decided.
  std::function<void(const Phases&)> on_phases = [](const Phases&) {};
  decltype(RunHooks::conduct) conduct;
  RequestLog* request_log = nullptr;
  /// If set, it counts the TCP segments that the machine has sent again.
  std::function<std::optional<double>()> count_retransmissions;
};

std::vector<stats::Result> run_in(const RunEnvironment& environment, const RunSettings& settings,
                                  std::span<const Group> groups);

}  // namespace hello::load
