#pragma once

#include <optional>

#include "base/signals.hpp"
#include "load/plan.hpp"

namespace hello::performance {

/// A plan made ready, to be run once or several times from a terminal.
class Loader {
 public:
  explicit Loader(load::Plan plan);

  const load::Plan& plan() const { return prepared_.plan(); }

  /// Shows a live line on a terminal. SIGINT and SIGTERM cut the run short.
  stats::Result run(const load::RunSettings& settings, stats::Config config);

  /// Runs a script's `done`, after the last run.
  void conclude(stats::Result& result);

  /// 130 or 143, once a signal has come.
  std::optional<int> signal_status() const { return signal_status_; }

 private:
  load::PreparedPlan prepared_;
  Signals signals_;  ///< Last, so that Ctrl-C still ends a slow look-up.
  std::optional<int> signal_status_;
};

}  // namespace hello::performance
