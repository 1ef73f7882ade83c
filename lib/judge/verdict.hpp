#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/checks.hpp"
#include "results/result.hpp"
#include "results/result_json.hpp"

namespace hello::stats {

struct Verdict {
  bool passed = false;
  std::vector<Check> checks;               ///< One for each threshold, and for each step that it applies to.
  std::vector<std::string> reasons;        ///< Why it did not pass.
  std::vector<std::string> step_problems;  ///< For each step of the result, why it failed, or empty.

  std::vector<Verdict> groups;     ///< In the order of the result's.
  std::vector<Finding> diagnoses;  ///< What the data shows of why it failed.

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
///
/// Each group must pass in the same way, by its own thresholds and by the run's limits on steps.
enum class Limits : bool { kAll, kUpperOnly };
Verdict judge(const Result& result, const std::vector<Threshold>& thresholds, Limits which = Limits::kAll);

}  // namespace hello::stats
