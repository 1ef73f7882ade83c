#include "report/run_parts.hpp"

#include <fmt/format.h>

#include "judge/thresholds.hpp"
#include "report/html.hpp"
#include "report/wording.hpp"
#include "results/percentiles.hpp"

namespace hello::report {
namespace {

using stats::format_figure;
using stats::SearchStep;

Series series_of(std::string name, const std::vector<SearchStep>& steps,
                 std::optional<double> (*figure)(const SearchStep&)) {
  Series series{std::move(name)};
  for (const SearchStep& step : steps) series.points.push_back(point(step.asked_rate, figure(step)));
  return series;
}

Series level_line(std::string name, double y, const std::vector<SearchStep>& steps) {
  return {std::move(name), {point(steps.front().asked_rate, y), point(steps.back().asked_rate, y)}, true};
}

std::string against_asked_rate(const char* title, const char* unit, const std::vector<Series>& series,
                               const std::vector<SearchStep>& steps, std::string_view asked_unit) {
  return chart_svg({.title = title,
                    .x = value_axis(fmt::format("rate asked ({})", asked_unit),
                                    {steps.front().asked_rate, steps.back().asked_rate}),
                    .y = value_axis(unit, y_values(series)),
                    .series = series});
}

std::string charts(const stats::Result& result) {
  std::vector<SearchStep> steps = result.search;
  std::ranges::stable_sort(steps, {}, &SearchStep::asked_rate);
  std::vector<Series> rates{
      series_of("delivered", steps, [](const SearchStep& step) { return std::optional(step.valid_rate); })};
  const std::string_view unit = stats::searched_unit(result.config);
  const auto found = result.max_rate;
  if (found && !result.config.contains("user_rate")) rates.push_back(level_line("rate found", *found, steps));
  std::vector<Series> latencies{
      series_of("p99", steps, [](const SearchStep& step) { return stats::to_milliseconds(step.p99); })};
  for (const stats::Threshold& threshold : thresholds_of(result)) {
    if (threshold.upper && threshold.step.empty() && threshold.metric.name == "p99")
      latencies.push_back(level_line("threshold", threshold.limit, steps));
  }
  return html_figures(
      {against_asked_rate("Rate delivered at each step", "valid responses/s", rates, steps, unit),
       against_asked_rate("Latency at each step", "latency (ms)", latencies, steps, unit)});
}

}  // namespace

std::string search_answer(const stats::Result& result) {
  if (const auto rate = result.max_rate)
    return fmt::format("Highest rate that meets the thresholds: {} {}", format_figure(*rate),
                       stats::searched_unit(result.config));
  return result.is_search ? "No rate was confirmed to meet the thresholds" : "";
}

std::string search_steps_html(const stats::Result& result) {
  if (result.search.empty()) return {};
  Table table{{"asked/s", "valid/s", "p99", "outcome"}};
  for (const SearchStep& step : result.search) {
    table.push_back({format_figure(step.asked_rate), format_figure(step.valid_rate), duration_text(step.p99),
                     step.outcome});
  }
  return charts(result) + html_table(table) +
         html_note("The other figures on this page are those of the last step.");
}

}  // namespace hello::report
