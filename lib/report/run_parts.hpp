#pragma once

#include <string>
#include <vector>

#include "judge/verdict.hpp"
#include "report/chart.hpp"
#include "report/table.hpp"
#include "results/result.hpp"

// What a report says about one run, in the same words on the terminal and on the page. The text is not yet
// escaped for either.

namespace hello::report {

struct Fact {
  std::string label;
  std::string text;
};

/// `PASSED: ...` or `FAILED: ...`.
std::string verdict_line(const stats::Verdict& verdict);

/// The user's name for the run, or else what it loaded.
std::string run_title(const stats::Result& result);

/// When the run began, what it sent and for how long, in one line.
std::string run_outline(const stats::Result& result);

/// Target, requests, sizes, connections, rates, times and resources.
std::vector<Fact> run_facts(const stats::Result& result);

// The tables of one run's failures and times.

/// The causes that occurred, the commonest first.
std::vector<std::pair<std::string, stats::Failures>> failures_by_count(const stats::Result& result);

/// The step and URL of the first failure, as far as they are known.
std::string failure_place(const stats::Failures& failures);

/// A row for each of those causes, with its count and its first failure.
Table failure_table(const stats::Result& result);

/// Request time by percentile, and a row for each other time that applies to the run.
Table latency_table(const stats::Result& result);

/// For the first limit on a time that was missed, the slowest requests of its step or of the run. Empty if
/// none was missed.
stats::Slowest requests_to_blame(const stats::Result& result, const stats::Verdict& verdict);

/// When it was sent, its status, address and id, and where its time went.
std::string sample_text(const stats::RequestSample& sample);

Table slowest_table(const stats::Slowest& slowest);

// What a report shows of a run's steps, and of the limits on them.

/// A row for each step or, where there are many, for the failing and the slowest.
Table step_table(const stats::Result& result);

/// The positions in `result.steps` of the steps in that table.
std::vector<std::size_t> shown_steps(const stats::Result& result);

/// Says which steps that table shows. Empty if it shows all.
std::string step_table_note(const stats::Result& result);

enum class Wording : bool { kAsTyped, kInWords };
/// `Met` or `Missed`, and the finding, for each limit. Many limits on single steps are summed up.
std::vector<Fact> check_lines(const stats::Verdict& verdict, Wording wording = Wording::kAsTyped);

// What the report of a capacity search says beyond that of its last run. Both are empty for other runs.

/// The rate that was found, or that there is none.
std::string search_answer(const stats::Result& result);

/// HTML: charts and a table of the steps.
std::string search_steps_html(const stats::Result& result);

// The charts of one run. Each function leaves out those for which the run has no data.

/// The rates, the latency, the failures by cause, the users and the machines, second by second.
std::vector<Chart> time_charts(const stats::Result& result, const stats::Verdict& verdict = {});

/// For a ramp: the latency and the rate against the load.
std::vector<Chart> load_charts(const stats::Result& result, const stats::Verdict& verdict);

/// The latency of a step over time. Empty if the result does not hold it.
std::optional<Chart> step_chart(const stats::Result& result, const stats::Step& step,
                                const stats::Verdict& verdict = {});

std::vector<Chart> percentile_charts(const stats::Result& result);

}  // namespace hello::report
