#pragma once

#include <string>
#include <vector>

#include "report/table.hpp"
#include "stats/result.hpp"
#include "stats/thresholds.hpp"

// What a report says about one run, in the same words on the terminal and on the page. The text is not yet
// escaped for either.

namespace hello::report {

struct Fact {
  std::string label;
  std::string text;
};

/// `PASSED: ...` or `FAILED: ...`.
std::string verdict_line(const stats::Verdict& verdict);

/// When the run began, what it sent and for how long, in one line.
std::string run_outline(const stats::Result& result);

/// Target, requests, sizes, connections, rates, times and resources.
std::vector<Fact> run_facts(const stats::Result& result);

/// The causes that occurred, the commonest first.
std::vector<std::pair<std::string, stats::Failures>> failures_by_count(const stats::Result& result);

/// The step and URL of the first failure, as far as they are known.
std::string failure_place(const stats::Failures& failures);

/// A row for each of those causes, with its count and its first failure.
Table failure_table(const stats::Result& result);

/// Request time by percentile, and a row for each other time that applies to the run.
Table latency_table(const stats::Result& result);

/// A row for each step or, where there are many, for the failing and the slowest.
Table step_table(const stats::Result& result);

/// The positions in `result.steps` of the steps in that table.
std::vector<std::size_t> shown_steps(const stats::Result& result);

/// Says which steps that table shows. Empty if it shows all.
std::string step_table_note(const stats::Result& result);

/// `Met` or `Missed`, and the finding, for each limit. Many limits on single steps are summed up.
std::vector<Fact> check_lines(const stats::Verdict& verdict);

/// `bandwidth=1mbit, encoding=xml`.
std::string varied_text(const stats::Varied& varied);

std::string bottleneck_text(const std::string& bottleneck);

/// `1 thread`, `2,000 connections`.
std::string counted(std::uint64_t count, std::string_view noun);

/// `2024-02-01 12:00:00 UTC`.
std::string date_text(WallTime time);

/// `n/a` when there is none.
std::string duration_text(std::optional<Duration> duration);

}  // namespace hello::report
