#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <vector>

#include "results/progress.hpp"
#include "results/result.hpp"

namespace hello::load {

/// A copy of one thread's figures so far. The runner lends it to the thread, which fills it in between two
/// events and hands it back by setting `is_filled`. So no request takes a lock or does more work for it.
///
/// Its storage is used again each time, and only a few steps' histograms are copied at once. That keeps the
/// thread's pause short however many steps there are.
struct Reading {
  static constexpr std::size_t kStepsAtOnce = 8;

  /// Copies the counts of `source` and its figures. Of the thread's `intervals`, it appends
  /// those that it has not seen before to `counts.intervals`.
  void copy(const stats::Result& source, const std::vector<stats::Interval>& intervals);

  /// The same from a thread that has ended, with `step_latencies`.
  void copy_final(const stats::Result& source);

  std::atomic<bool> is_filled = false;
  stats::Result counts;  ///< Its steps have no histograms.
  std::size_t intervals_seen = 0;
  std::size_t first_step = 0;                                 ///< The runner chooses it.
  std::array<stats::Histogram, kStepsAtOnce> step_latencies;  ///< From `first_step` on.
  std::optional<stats::Progress::Failure> latest_failure;
};

}  // namespace hello::load
