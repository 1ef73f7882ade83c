#pragma once

#include <string>
#include <string_view>

#include "judge/verdict.hpp"
#include "results/result.hpp"

namespace hello::stats {

/// Result format 1: one line, without a line end, from which `from_json` gets everything back.
std::string to_json(const Result& result);

/// The same, with a `verdict` member.
std::string to_json(const Result& result, const Verdict& verdict);

/// Reads one result from untrusted text. Throws a UsageError that names the member at fault.
Result from_json(std::string_view text);

}  // namespace hello::stats
