#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "results/result.hpp"

namespace hello::stats {

/// How many steps of a script or a list of targets get histograms, which take up to 300 kB each.
inline constexpr std::size_t kMostFullSteps = 200;

/// A result keeps this many of the slowest tallies, and as many of those with the most failures.
inline constexpr std::size_t kMostNotableSteps = 500;

StepTally tally_of(const Step& step);

/// Adds each of `part` to the tally of the same name in `total`, or appends it.
void add_tallies(std::vector<StepTally>& total, const std::vector<StepTally>& part);

/// The positions of the `count` tallies with the highest mean latency, the slowest first.
std::vector<std::size_t> slowest_steps(const std::vector<StepTally>& tallies, std::size_t count);

/// The positions of up to `count` tallies that have failures, those with the most first.
std::vector<std::size_t> failing_steps(const std::vector<StepTally>& tallies, std::size_t count);

/// Drops all but the slowest and the failing, `kMostNotableSteps` of each.
void keep_notable(std::vector<StepTally>& tallies);

/// Adds another shard's.
void add_tallied_steps(std::optional<TalliedSteps>& total, const std::optional<TalliedSteps>& part);

}  // namespace hello::stats
