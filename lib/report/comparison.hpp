#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/result.hpp"

namespace hello::report {

struct Comparison {
  std::string text;  ///< Safe for a terminal.
  bool regressed = false;
};

/// Sets new results against old ones. Runs of a study are paired by what was varied, and several results for
/// the same values are repeats. Only with `allowed_regression`, a fraction, is there a verdict: FAILED
/// for a regression beyond that plus the noise, INCONCLUSIVE for one that may be noise, or PASSED.
/// Throws a UsageError if two studies have no run in common.
Comparison compare(std::vector<stats::Result> before, std::vector<stats::Result> after,
                   std::optional<double> allowed_regression);

}  // namespace hello::report
