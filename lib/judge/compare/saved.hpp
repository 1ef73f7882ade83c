#pragma once

#include <string>
#include <vector>

#include "judge/compare/comparison.hpp"

namespace hello::stats {

/// The old and the new runs of one combination of values. Several on a side are repeats.
struct SavedPair {
  std::string label;
  std::vector<Result> before;
  std::vector<Result> after;
};

/// For runs that were made at different times. There is an outcome only if there are `limits`.
Comparison compare_saved(std::vector<SavedPair> pairs, const RegressionLimits& limits);

}  // namespace hello::stats
