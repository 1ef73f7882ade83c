#include "report/run_report.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "report/headline.hpp"
#include "report/markdown.hpp"
#include "report/run_parts.hpp"

namespace hello::report {
namespace {

std::string markdown_of(const stats::Result& result, const stats::Verdict& verdict) {
  Table figures(2);
  for (const Tile& tile : headline_figures(result, verdict)) {
    figures[0].push_back(tile.label);
    figures[1].push_back(tile.figure);
  }
  std::vector<std::string> lines;
  for (const Fact& check : check_lines(verdict, Wording::kInWords))
    lines.push_back(fmt::format("{}: {}", check.label, check.text));
  for (const auto& [cause, failures] : failures_by_count(result))
    lines.push_back(fmt::format("{} x {}: expected {}, got {}", format_count(failures.count), cause,
                                failures.expected, failures.got));
  for (const stats::Finding& finding : result.findings) {
    if (finding.effect != stats::Finding::Effect::kFails) lines.push_back("Warning: " + finding.message);
  }
  std::string why;
  for (const stats::Finding& diagnosis : verdict.diagnoses) why += markdown_paragraph(diagnosis.message);
  return markdown_verdict(verdict_line(verdict)) + why + markdown_paragraph(search_answer(result)) +
         markdown_table(figures) + markdown_list(lines) +
         markdown_table(slowest_table(requests_to_blame(result, verdict))) +
         markdown_table(step_table(result));
}

}  // namespace

std::string run_markdown(const stats::Result& result, const stats::Verdict& verdict) {
  std::string text = markdown_start(run_title(result)) + markdown_of(result, verdict);
  for (std::size_t i = 0; i < result.groups.size(); ++i)
    text += markdown_heading("Group " + result.groups[i].group) +
            markdown_of(result.groups[i], verdict.groups.at(i));
  return text + markdown_paragraph(run_outline(result));
}

}  // namespace hello::report
