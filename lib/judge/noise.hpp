#pragma once

#include <map>
#include <optional>
#include <vector>

#include "results/histogram.hpp"

// How far a figure may move by chance between an old and a new measurement, in the figure's own unit.
//
// A regression often makes a figure scatter, and must not hide behind that. So each estimate comes from the
// old measurement, and the new one can only narrow it.

namespace hello::stats {

/// The 95% confidence interval of the difference, from repeated runs. Empty without two old values.
std::optional<double> noise_of_repeats(const std::vector<double>& before, const std::vector<double>& after);

/// A figure for each whole second of a run, by the second's start.
using BySecond = std::map<double, double>;

/// The same interval, from the seconds of one run on each side. Empty without three old seconds.
std::optional<double> noise_of_seconds(const BySecond& before, const BySecond& after);

// The following are three standard errors: what is left to chance even on a perfectly steady machine.

/// For a percentile, or for the mean if `percent` is empty. Infinite with fewer than five old samples.
double sampling_noise(const Histogram& before, std::uint64_t samples_after, std::optional<double> percent);

/// For a share of requests, such as the error rate.
double sampling_noise(double share_before, std::uint64_t samples_before, std::uint64_t samples_after);

}  // namespace hello::stats
