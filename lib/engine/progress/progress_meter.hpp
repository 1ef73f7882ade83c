#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "engine/progress/reading.hpp"
#include "engine/progress/timeline.hpp"
#include "engine/worker.hpp"

namespace hello::load {

/// Asks a group's workers for their figures, and reports the sum. It is used on the runner's thread, and
/// never waits for a worker.
class ProgressMeter {
 public:
  using Report = std::function<void(const stats::Progress&)>;

  /// The workers must have stopped before it is destroyed, and the other arguments outlive it.
  ProgressMeter(const GroupContext& group, const Phases& phases,
                const std::vector<std::unique_ptr<Worker>>& workers, Report report, TimePoint now);

  /// Asks for new figures. If a worker has not yet given the last, it reports the old ones again.
  void ask(TimePoint now);
  /// Reports the new figures if all workers have given theirs. Each wakes the runner when it has.
  void collect(TimePoint now);

 private:
  void note_counts(const stats::Result& total);
  void note_steps(const std::vector<stats::Step>& steps);
  void note_latest_failure();
  void note_phase(TimePoint now);
  void report(TimePoint now);

  const GroupContext& group_;
  const Phases& phases_;
  const std::vector<std::unique_ptr<Worker>>& workers_;
  Report report_;
  const TimePoint began_;
  std::vector<Reading> readings_;  ///< By worker.
  bool is_waiting_ = false;
  std::size_t first_step_ = 0;  ///< Of those whose latency is being read.
  std::vector<stats::Progress::Summary> step_latencies_;
  Timeline timeline_;
  stats::Progress progress_;
};

}  // namespace hello::load
