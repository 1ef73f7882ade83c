#pragma once

#include <cstddef>

#include "base/units.hpp"
#include "json/document.hpp"

// The limits of a scenario that `performance import` must keep to as well.

namespace hello::load::scenario {

/// Of its file, in bytes.
inline constexpr std::size_t kMaxScenarioSize = 4 * kMiB;

inline constexpr json::Rules kScenarioRules{
    .allows_comments = true,
    .allows_repeats = false,
    .deepest = 64,
    .most_entries = 1000,
    .advice = "a scenario is a JSON object, so check its commas, brackets and straight double quotes"};

/// Of `setup`, and of `steps`.
inline constexpr std::size_t kMaxSteps = 100;

/// Captures, patterns and JSON checks need the whole body in memory.
inline constexpr std::size_t kMaxInspectedBody = kMiB;

}  // namespace hello::load::scenario
