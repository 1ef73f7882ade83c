#pragma once

#include <string>
#include <vector>

#include "judge/checks.hpp"
#include "results/result.hpp"

// What the data of a failed run shows. Each function gives a sentence, or nothing unless that is clear.

namespace hello::stats {

/// At most two, the most telling first.
std::vector<Finding> diagnose(const Result& result, const std::vector<Check>& checks);

/// Whether it is an upper limit on a time, and was missed.
bool misses_time(const Check& check);

// From the slowest requests. Those count as slow that took longer than `bar`.
std::string describe_slow_place(const Result& result, Duration bar);
std::string describe_slow_connecting(const Result& result, Duration bar);
std::string describe_stall(const Result& result, Duration bar);

// From the run's seconds.
std::string describe_onset_of_failures(const Result& result);
std::string describe_knee(const Result& result);
std::string describe_cpu_limit(const Result& result);
std::string describe_growth(const Result& result);

}  // namespace hello::stats
