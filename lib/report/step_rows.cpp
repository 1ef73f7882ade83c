#include "report/run_parts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/units.hpp"
#include "report/wording.hpp"
#include "results/step_tallies.hpp"

namespace hello::report {
namespace {

/// A report with more steps shows only the notable ones.
constexpr std::size_t kMostRows = 50;
constexpr std::size_t kNotableRows = 10;

bool has_many_steps(const stats::Result& result) {
  return result.tallied_steps || (result.steps.size() > kMostRows && !result.has_fixed_steps);
}

std::vector<stats::StepTally> all_tallies(const stats::Result& result) {
  std::vector<stats::StepTally> tallies;
  std::ranges::transform(result.steps, std::back_inserter(tallies), stats::tally_of);
  if (result.tallied_steps) stats::add_tallies(tallies, result.tallied_steps->notable);
  return tallies;
}

/// The positions of the steps with the most failures, then of the slowest.
std::vector<std::size_t> notable_rows(const std::vector<stats::StepTally>& tallies) {
  std::vector<std::size_t> rows = stats::failing_steps(tallies, kNotableRows);
  for (const std::size_t row : stats::slowest_steps(tallies, kNotableRows)) {
    if (std::ranges::find(rows, row) == rows.end()) rows.push_back(row);
  }
  return rows;
}

Row step_row(std::string label, const stats::RequestCounts& requests, const stats::Histogram& latency) {
  Row row{std::move(label), format_count(requests.valid), format_count(requests.not_valid()),
          duration_text(latency.mean())};
  for (const double percent : {50, 95, 99, 100}) row.push_back(duration_text(latency.percentile(percent)));
  return row;
}

void add_rows(Table& table, const stats::Step& step) {
  table.push_back(step_row(step.name, step.requests, step.latency));
  Row all = step_row("  with failures", step.requests, all_latency(step));
  if (same_figures(all, table.back())) return;
  all[1] = all[2] = "";
  table.push_back(std::move(all));
}

Table tally_table(const std::vector<stats::StepTally>& tallies) {
  Table table{{"Step", "valid", "not valid", "mean", "max with failures"}};
  for (const std::size_t row : notable_rows(tallies)) {
    const stats::StepTally& tally = tallies[row];
    table.push_back({tally.name, format_count(tally.valid), format_count(tally.not_valid),
                     duration_text(tally.samples == 0 ? std::nullopt : std::optional(tally.mean)),
                     duration_text(tally.longest)});
  }
  return table;
}

}  // namespace

std::vector<std::size_t> shown_steps(const stats::Result& result) {
  std::vector<std::size_t> rows(result.steps.size());
  std::iota(rows.begin(), rows.end(), 0);
  if (has_many_steps(result)) rows = notable_rows(all_tallies(result));
  std::erase_if(rows, [&](std::size_t row) { return row >= result.steps.size(); });
  return rows;
}

Table step_table(const stats::Result& result) {
  if (result.tallied_steps) return tally_table(all_tallies(result));
  Table table{{"Step", "valid", "not valid", "mean", "p50", "p95", "p99", "max"}};
  for (const std::size_t row : shown_steps(result)) add_rows(table, result.steps[row]);
  return table;
}

std::string step_table_note(const stats::Result& result) {
  if (!has_many_steps(result)) return {};
  const stats::TalliedSteps tallied = result.tallied_steps.value_or(stats::TalliedSteps());
  return fmt::format(
      "Of {} steps, these are the ones with the most failures and the slowest.{}",
      format_count(result.steps.size() + tallied.count),
      tallied.counts_are_partial ? " A row leaves out the shards in which its step was neither." : "");
}

}  // namespace hello::report
