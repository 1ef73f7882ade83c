#pragma once

#include <array>
#include <optional>

#include "generator/plan.hpp"
#include "generator/turns.hpp"

namespace hello::load {

/// Has the steps that `limits` name measured on their own, however many steps there are.
Plan with_limited_steps(Plan plan, const stats::RegressionLimits& limits);

/// Compares two servers under the same plan, in one run or in several.
class LiveComparison {
 public:
  /// The old server's, and the new one's.
  using Plans = std::array<PreparedPlan, 2>;

  /// `plan` is either side's. With `restarts`, the caller starts both servers afresh for each run.
  LiveComparison(const Plan& plan, stats::RegressionLimits limits, bool restarts, TimePoint began);

  /// Returns whether it wants another run. Throws a StartError.
  bool run(const Plans& plans, const std::optional<std::array<pid_t, 2>>& servers, int interrupt_descriptor);

  stats::Comparison conclude(bool was_interrupted) const;

 private:
  stats::RegressionLimits limits_;
  Turns turns_;
  std::vector<stats::Threshold> thresholds_;
  std::array<std::optional<stats::Result>, 2> totals_;
};

}  // namespace hello::load
