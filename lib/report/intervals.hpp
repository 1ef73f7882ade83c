#pragma once

#include <optional>
#include <string>

#include "results/result.hpp"

// A run second by second, for other tools.

namespace hello::report {

/// A row per second, warm-up included and marked by its phase.
std::string intervals_csv(const stats::Result& result);

/// An HdrHistogram interval log of request times in nanoseconds, without the seconds of the warm-up.
std::string intervals_hlog(const stats::Result& result);

/// A number for a CSV file: no separators, and empty when there is no data.
std::string csv_number(std::optional<double> value);

}  // namespace hello::report
