#include "report/run_parts.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "report/wording.hpp"
#include "results/percentiles.hpp"

namespace hello::report {
namespace {

using stats::Histogram;
using stats::Result;

}  // namespace

std::vector<std::pair<std::string, stats::Failures>> failures_by_count(const Result& result) {
  std::vector<std::pair<std::string, stats::Failures>> causes(result.errors.begin(), result.errors.end());
  std::erase_if(causes, [](const auto& cause) { return cause.second.count == 0; });
  std::ranges::stable_sort(causes, std::greater(), [](const auto& cause) { return cause.second.count; });
  return causes;
}

std::string failure_place(const stats::Failures& failures) {
  // The steps of a list of targets are named by their paths.
  if (failures.step.empty() || (failures.step.starts_with('/') && failures.url.ends_with(failures.step)))
    return failures.url;
  return joined({fmt::format("step '{}'", failures.step), failures.url});
}

Table failure_table(const Result& result) {
  Table table{{"Cause", "Count", "First at", "Request", "Expected", "Got", "Details"}};
  for (const auto& [cause, failures] : failures_by_count(result)) {
    table.push_back({cause, format_count(failures.count), format_number(failures.first_at, 2) + " s",
                     failure_place(failures), failures.expected, failures.got,
                     failures.request ? sample_text(*failures.request) : ""});
  }
  drop_empty_columns(table);
  return table;
}

Table latency_table(const Result& result) {
  // A stream that never ends has no request time.
  std::uint64_t samples = result.latency.count();
  for (const stats::Figure& figure : result.figures) {
    if (result.latency.count() == 0) samples = std::max(samples, figure.times.count());
  }
  std::vector<stats::Percentile> shown;
  std::ranges::copy_if(stats::kPercentiles, std::back_inserter(shown),
                       [&](const stats::Percentile& each) { return is_shown(each, samples); });
  Table table{{"", "mean", "min"}};
  for (const stats::Percentile& each : shown) table[0].emplace_back(each.label);
  table[0].emplace_back("max");
  const auto row_of = [&](std::string_view label, const Histogram& times, const Histogram& cut_off = {}) {
    const auto at = [&](std::optional<double> percent) {
      return duration_text(statistic(times, cut_off, percent));
    };
    Row row{std::string(label), at(std::nullopt), at(0)};
    for (const stats::Percentile& each : shown) row.push_back(at(each.percent));
    row.push_back(at(100));
    return row;
  };
  table.push_back(row_of("Request time", result.latency, result.cut_off_latency));
  if (Row all = row_of("With failures", all_latency(result), result.cut_off_latency);
      !same_figures(all, table.back()))
    table.push_back(std::move(all));
  if (result.open_loop) table.push_back(row_of("Service time", result.service_time));
  if (result.has_open_streams()) {
    const Row no_data = row_of("", Histogram());
    std::erase_if(table, [&](const Row& row) { return same_figures(row, no_data); });
  }
  if (result.first_byte.count() != 0) table.push_back(row_of("First byte", result.first_byte));
  for (const stats::Figure& figure : result.figures) {
    if (figure.times.count() != 0) table.push_back(row_of(figure.label, figure.times, figure.cut_off));
  }
  if (result.generator_delay.count() != 0) table.push_back(row_of("Generator delay", result.generator_delay));
  return table;
}

}  // namespace hello::report
