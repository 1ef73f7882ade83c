#pragma once

#include <memory>
#include <optional>

#include "generator/plan.hpp"
#include "live/metrics_server.hpp"

namespace hello::performance {

/// A plan made ready, to be run once or several times from a terminal.
class Loader {
 public:
  struct Watching {
    bool is_brief = false;  ///< A terminal gets one line in place of the whole view.
    std::optional<live::MetricsAddress> metrics;
    load::RequestLog* request_log = nullptr;
  };

  Loader(load::Plan plan, const Watching& watching);

  const load::Plan& plan() const { return prepared_.plan(); }

  /// Shows its figures as it goes. A signal to stop cuts the run short.
  stats::Result run(const load::Load& load);

  /// Runs a script's `done`, after the last run.
  void conclude(stats::Result& result) { prepared_.conclude(result); }

  /// 128 plus its number, once a signal has come.
  std::optional<int> signal_status() const;

 private:
  std::vector<live::Subject> describe_next_run(const load::Load& load);

  load::PreparedPlan prepared_;
  const bool is_brief_;
  load::RequestLog* const request_log_;
  unsigned runs_ = 0;
  live::Board board_;
  std::unique_ptr<live::MetricsServer> metrics_;  ///< Null without `--metrics_port`.
  const int stop_descriptor_;                     ///< Last, so that Ctrl-C still ends a slow look-up.
};

}  // namespace hello::performance
