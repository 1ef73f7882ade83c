#include "report/run_report.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "report/run_parts.hpp"
#include "report/wording.hpp"

namespace hello::report {
namespace {

constexpr std::size_t kLongestLine = 1000;

std::string line(std::string_view label, std::string_view text) {
  return fmt::format("{:<15} {}\n", label, printable(text, kLongestLine));
}

}  // namespace

std::string run_text(const stats::Result& result, const stats::Verdict& verdict, std::size_t columns) {
  std::string text = title_line(result.title);
  text += printable(verdict_line(verdict), kLongestLine) + "\n";
  for (const Fact& check : check_lines(verdict)) text += line(check.label, check.text);
  for (const stats::Finding& diagnosis : verdict.diagnoses) text += line("Why", diagnosis.message);
  for (const stats::RequestSample& slow : requests_to_blame(result, verdict)) {
    const std::string place = failure_place({.step = slow.step, .url = slow.url});
    text += line("Slow request", fmt::format("{}: {}", format_duration(slow.saved_time()), place)) +
            line("", sample_text(slow));
  }
  for (const auto& [cause, failures] : failures_by_count(result)) {
    text += line("Failure", fmt::format("{} x {}, the first at {} s", format_count(failures.count), cause,
                                        format_number(failures.first_at, 2)));
    if (const std::string place = failure_place(failures); !place.empty()) text += line("  request", place);
    if (!failures.expected.empty()) text += line("  expected", failures.expected);
    if (!failures.got.empty()) text += line("  got", failures.got);
    if (failures.request && !failures.request->id.empty()) text += line("  id", failures.request->id);
  }
  for (const stats::Finding& finding : result.findings) {
    if (finding.effect != stats::Finding::Effect::kFails) text += line("Warning", finding.message);
  }
  text += '\n';
  for (const Fact& fact : run_facts(result)) text += line(fact.label, fact.text);
  text += '\n' + table_text_within(latency_table(result), columns, {"p75", "p90", "min", "p99.99", "p95"});
  if (const Table steps = step_table(result); steps.size() > 1) {
    text += '\n' + table_text_within(steps, columns, {"mean", "max"});
    if (const std::string note = step_table_note(result); !note.empty()) text += note + '\n';
  }
  for (std::size_t i = 0; i < result.groups.size(); ++i) {
    text += fmt::format("\n== Group {}\n{}", printable(result.groups[i].group),
                        run_text(result.groups[i], verdict.groups.at(i), columns));
  }
  return text;
}

}  // namespace hello::report
