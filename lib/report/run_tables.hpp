#pragma once

#include <string>
#include <vector>

#include "report/table.hpp"
#include "results/result.hpp"

// The tables of one run's failures and times.

namespace hello::report {

/// The causes that occurred, the commonest first.
std::vector<std::pair<std::string, stats::Failures>> failures_by_count(const stats::Result& result);

/// The step and URL of the first failure, as far as they are known.
std::string failure_place(const stats::Failures& failures);

/// A row for each of those causes, with its count and its first failure.
Table failure_table(const stats::Result& result);

/// Request time by percentile, and a row for each other time that applies to the run.
Table latency_table(const stats::Result& result);

}  // namespace hello::report
