#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/thresholds.hpp"
#include "results/result.hpp"
#include "results/result_json.hpp"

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

struct Verdict {
  bool passed = false;
  std::vector<Check> checks;               ///< One for each threshold, and for each step that it applies to.
  std::vector<std::string> reasons;        ///< Why it did not pass.
  std::vector<std::string> step_problems;  ///< For each step of the result, why it failed, or empty.

  /// One line: the reasons, or what was met.
  std::string summary() const;
  VerdictRecord record() const;
};

/// A run passes if it is complete, has a valid response, sent every step of an ordered scenario, has no
/// finding that fails it, meets every threshold, and has no errors but those that a threshold allows.
///
/// An upper limit on latency must also hold with the failed requests included. What fails sends little, so an
/// upper limit on `error_rate` must also hold for each share in judge/shortfalls.hpp. A figure with no data
/// meets no threshold.
Verdict judge(const Result& result, const std::vector<Threshold>& thresholds);

}  // namespace hello::stats
