#pragma once

#include <string>
#include <vector>

#include "judge/verdict.hpp"
#include "report/summary.hpp"
#include "report/table.hpp"

// What a report shows of a run's steps, and of the limits on them.

namespace hello::report {

/// A row for each step or, where there are many, for the failing and the slowest.
Table step_table(const stats::Result& result);

/// The positions in `result.steps` of the steps in that table.
std::vector<std::size_t> shown_steps(const stats::Result& result);

/// Says which steps that table shows. Empty if it shows all.
std::string step_table_note(const stats::Result& result);

/// `Met` or `Missed`, and the finding, for each limit. Many limits on single steps are summed up.
std::vector<Fact> check_lines(const stats::Verdict& verdict);

}  // namespace hello::report
