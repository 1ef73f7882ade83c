#pragma once

#include <cstdio>

#include "loader.hpp"
#include "stats/thresholds.hpp"

namespace hello::performance {

struct MaxRate {
  bool found = false;
  stats::Result result;  ///< Of the confirming run, or else of the last.
};

/// Searches for the highest rate that meets the thresholds, and prints each step and the conclusion to `out`.
MaxRate find_max_rate(Loader& loader, const RunPlan& plan, const std::vector<stats::Threshold>& thresholds,
                      std::FILE* out);

}  // namespace hello::performance
