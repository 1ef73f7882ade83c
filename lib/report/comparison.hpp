#pragma once

#include <string>
#include <vector>

#include "judge/compare/saved.hpp"
#include "report/table.hpp"

namespace hello::report {

/// Pairs the runs of two studies by what was varied. Throws a UsageError if they have no run in common.
std::vector<stats::SavedPair> pair_up(std::vector<stats::Result> before, std::vector<stats::Result> after);

// The forms that a comparison can take.

/// Safe for a terminal.
std::string comparison_text(const stats::Comparison& comparison);
std::string comparison_markdown(const stats::Comparison& comparison);
std::string comparison_json(const stats::Comparison& comparison);
std::string comparison_junit(const stats::Comparison& comparison);
/// It draws each change with its interval, against its limit.
std::string comparison_page(const stats::Comparison& comparison);

/// Those of a section's changes that people are shown. Of a step, that is its p50 and whatever stands out.
std::vector<const stats::Change*> shown_changes(const stats::Comparison::Section& section);
Table change_table(const stats::Comparison::Section& section);
/// `within the limit`, `past the limit`, `worse` and so on.
std::string judgement(const stats::Change& change);

}  // namespace hello::report
