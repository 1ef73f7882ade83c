#pragma once

#include <functional>
#include <optional>
#include <string>

#include "generator/plan.hpp"

// The capacity search: runs at one rate after another, and the rule by which each passes or fails.

namespace hello::load {

struct SearchHooks {
  /// Makes one run, as `PreparedPlan::run` does.
  std::function<stats::Result(const Load&)> run;
  /// If set, the search ends once this returns true.
  std::function<bool()> is_interrupted;
  /// If set, it is told of each step as it ends.
  std::function<void(const stats::SearchStep&)> on_step;
};

struct MaxRate {
  std::optional<double> rate;  ///< Requests a second. Empty if no rate passed twice.
  stats::Result result;        ///< Of the confirming run, or else of the last. `search` has every step.
  std::string stop_reason;     ///< Why the search could not go on, as when a step cannot start. Or empty.
  std::string bottleneck;      ///< A sentence on whether the generator was the limit. Or empty.
};

/// Searches for the highest rate that the server keeps up with inside the plan's thresholds. Throws a
/// StartError if the first step cannot start.
MaxRate find_max_rate(const Plan& plan, const SearchHooks& hooks);

/// A rate with the digits that the search shows: `1,420`, `12.5`.
std::string format_rate(double rate);

}  // namespace hello::load
