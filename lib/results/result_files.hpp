#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"
#include "results/result.hpp"

namespace hello::stats {

/// The longest text that results are read from.
inline constexpr std::size_t kLargestResultFile = 512 * kMiB;

/// Every result in a text, which may be pretty-printed, or hold other lines and prefixes as logs do. Throws a
/// UsageError that names the line of a damaged result, or says that there is none.
std::vector<Result> find_results(std::string_view text);

using ResultVisitor = std::function<void(Result)>;

/// Visits what `find_results` would find in a file, and holds only one result at a time. Errors name the
/// file. `-` is standard input.
void for_each_result(const std::string& path, const ResultVisitor& visit);

/// All the results of a file at once.
std::vector<Result> read_results(const std::string& path);

}  // namespace hello::stats
