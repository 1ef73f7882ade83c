#include "report/run_report.hpp"

#include <fmt/format.h>

#include "report/headline.hpp"
#include "report/html.hpp"
#include "report/run_parts.hpp"

namespace hello::report {
namespace {

using stats::Result;

constexpr std::size_t kMostStepCharts = 50;

std::string figures(const std::vector<Chart>& charts) {
  std::vector<std::string> drawn;
  std::ranges::transform(charts, std::back_inserter(drawn), chart_svg);
  return html_figures(drawn);
}

std::string warnings(const Result& result) {
  std::vector<std::string> messages;
  std::ranges::transform(result.findings, std::back_inserter(messages), &stats::Finding::message);
  return html_list(messages);
}

std::string step_charts(const Result& result, const stats::Verdict& verdict) {
  std::vector<std::size_t> steps = shown_steps(result);
  std::string note = "Each chart shows one step's latency over time, on a scale of its own.";
  if (steps.size() > kMostStepCharts) {
    std::ranges::stable_sort(steps, std::greater(),
                             [&](std::size_t i) { return result.steps[i].latency.mean(); });
    steps.resize(kMostStepCharts);
    note += fmt::format(" These are the {} slowest steps.", kMostStepCharts);
  }
  std::vector<Chart> charts;
  for (const std::size_t step : steps) {
    if (auto chart = step_chart(result, result.steps[step], verdict)) charts.push_back(std::move(*chart));
  }
  const std::string left_out = result.tallied_steps ? html_note(
                                                          "With so many steps, not all are followed over "
                                                          "time. To chart a step, name it in a threshold.")
                                                    : "";
  return (charts.empty() ? "" : html_note(note) + figures(charts)) + left_out;
}

std::string steps(const Result& result, const stats::Verdict& verdict) {
  const std::string note = step_table_note(result);
  return (note.empty() ? "" : html_note(note)) + html_table(step_table(result)) +
         step_charts(result, verdict);
}

std::string latency(const Result& result) {
  const std::string note =
      result.open_loop
          ? html_note("Request time counts from when a request was due, service time from when it was sent.")
          : "";
  return html_table(latency_table(result)) + note + figures(percentile_charts(result));
}

/// A few are shown at once, and the rest on request.
std::string slowest(const Result& result, const stats::Verdict& verdict) {
  const std::string all = html_table(slowest_table(result.slowest), OnPhone::kStacks);
  return html_table(slowest_table(requests_to_blame(result, verdict)), OnPhone::kStacks) +
         html_folded(fmt::format("Show the {} slowest of the run", result.slowest.size()), all);
}

std::string settings(const Result& result) {
  std::vector<Fact> facts;
  for (const auto& [name, value] : result.config)
    facts.push_back({name, stats::config_text(result.config, name)});
  return html_facts(facts);
}

/// `prefix` goes before each heading.
std::string sections(const Result& result, const stats::Verdict& verdict, const std::string& prefix) {
  const auto section = [&](const char* heading, const std::string& html) {
    return html_section(prefix + heading, html);
  };
  std::string why;
  for (const stats::Finding& diagnosis : verdict.diagnoses) why += html_paragraph(diagnosis.message);
  return html_verdict(verdict.passed, verdict_line(verdict)) + why +
         html_tiles(headline_figures(result, verdict)) +
         section("Limits", html_checks(check_lines(verdict, Wording::kInWords))) +
         section("Failures", html_table(failure_table(result), OnPhone::kStacks)) +
         section("Warnings", warnings(result)) + section("The search", search_steps_html(result)) +
         section("Over time", figures(time_charts(result, verdict))) +
         section("As the load rose", figures(load_charts(result, verdict))) +
         section("Steps", steps(result, verdict)) + section("Latency", latency(result)) +
         section("The slowest requests", slowest(result, verdict)) +
         section("Details", html_facts(run_facts(result))) + section("Settings", settings(result));
}

}  // namespace

std::string run_page(const Result& result, const stats::Verdict& verdict) {
  const std::string answer = search_answer(result);
  std::string html = html_headline(answer) + sections(result, verdict, "");
  for (std::size_t i = 0; i < result.groups.size(); ++i) {
    const Result& group = result.groups[i];
    html += html_section("Group " + group.group, sections(group, verdict.groups.at(i), group.group + ": "));
  }
  return html_page(run_title(result), run_outline(result), html);
}

}  // namespace hello::report
