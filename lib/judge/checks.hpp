#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/thresholds.hpp"
#include "results/result.hpp"

namespace hello::stats {

/// One threshold applied to the run or to one step.
struct Check {
  Threshold threshold;          ///< With the step's name in place of `*`.
  std::optional<double> value;  ///< The worst of the figures that the threshold bounds.
  bool passed = false;
  std::string finding;  ///< The value in words: `was 31.2 ms`.
  std::optional<std::size_t> step_index;

  /// `p99<20ms: was 31.2 ms`.
  std::string summary() const { return threshold.text + ": " + finding; }
};

/// One for each threshold, and for each step that it applies to.
std::vector<Check> apply_all(const std::vector<Threshold>& thresholds, const Result& result);

/// Raises a check's share of errors to the share of the time in which every request failed, if that breaks
/// it.
void include_failing_time(Check& check, const Result& result, const Step* step);

bool limits_errors(const Threshold& threshold);
bool limits_rounds(const Threshold& threshold);

}  // namespace hello::stats
