#pragma once

#include "workloads/scenario/table.hpp"

namespace hello::load::scenario {

inline constexpr std::size_t kMaxCsvRows = 1'000'000;

/// Reads the named `columns` of a CSV file, in that order. `text` is UTF-8 without a byte-order mark.
///
/// The header is the first row that has these names, split at commas, semicolons, tabs or bars. Rows above it
/// and blank rows are skipped. Throws a UsageError that begins with the line.
Table read_csv(std::string_view text, const std::vector<std::string>& columns);

}  // namespace hello::load::scenario
