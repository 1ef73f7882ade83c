#pragma once

#include <string>
#include <string_view>

#include "results/result.hpp"

namespace hello::stats {

/// What a result's `verdict` member holds. It is for other programs: we judge a stored result anew.
struct VerdictRecord {
  struct Check {
    std::string threshold;
    std::optional<double> value;
    bool passed = false;
  };

  bool passed = false;
  std::string summary;
  std::vector<Check> thresholds;
  std::vector<VerdictRecord> groups;
  std::vector<Finding> diagnoses;
};

/// In the order of `Finding::Effect`.
inline constexpr std::string_view kEffectNames[] = {"warns", "ends_search", "fails", "cuts_short"};

/// Result format 1: one line, without a line end, from which `from_json` gets everything back.
std::string to_json(const Result& result, const std::optional<VerdictRecord>& verdict = std::nullopt);

/// Reads one result from untrusted text. Throws a UsageError that names the member at fault.
Result from_json(std::string_view text);

}  // namespace hello::stats
