#include "report/run_report.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "report/comparison.hpp"
#include "report/html.hpp"
#include "report/wording.hpp"

namespace hello::report {
namespace {

struct TestCase {
  std::string_view kind;
  std::string name;
  std::string failure;  ///< Empty if it passed.
  std::string output;   ///< Lines of text.
};

std::string escape_lines(std::string_view text) {
  std::string escaped;
  while (!text.empty()) escaped += escape(take_until(text, '\n')) + "\n";
  return escaped;
}

std::string suite_xml(const std::string& name, double seconds, const std::vector<TestCase>& cases) {
  const auto failures =
      std::ranges::count_if(cases, [](const TestCase& each) { return !each.failure.empty(); });
  const std::string totals =
      fmt::format(R"(tests="{}" failures="{}" errors="0" time="{:.3f}")", cases.size(), failures, seconds);
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n<testsuite name=\"{1}\" {0}>\n", totals,
      escape(name));
  for (const TestCase& each : cases) {
    xml += fmt::format(R"(<testcase classname="performance.{}" name="{}">)", each.kind, escape(each.name));
    if (!each.failure.empty())
      xml += fmt::format(R"(<failure message="{0}">{0}</failure>)", escape(each.failure));
    if (!each.output.empty()) xml += fmt::format("<system-out>{}</system-out>", escape_lines(each.output));
    xml += "</testcase>\n";
  }
  return xml + "</testsuite>\n</testsuites>\n";
}

void add_cases(std::vector<TestCase>& cases, const stats::Result& result, const stats::Verdict& verdict) {
  const std::string prefix = result.group.empty() ? "" : result.group + "/";
  for (std::size_t i = 0; i < verdict.step_problems.size(); ++i)
    cases.push_back({"step", prefix + result.steps.at(i).name, verdict.step_problems[i]});
  for (const stats::Check& check : verdict.checks)
    cases.push_back(
        {"threshold", prefix + check.threshold.text, check.passed ? "" : check.finding, check.finding});
  for (std::size_t i = 0; i < result.groups.size(); ++i) {
    const stats::Verdict& own = verdict.groups.at(i);
    cases.push_back({"group", result.groups[i].group, own.passed ? "" : verdict_line(own)});
    add_cases(cases, result.groups[i], own);
  }
}

}  // namespace

std::string run_junit(const stats::Result& result, const stats::Verdict& verdict) {
  // A run can fail for reasons that belong to no step or threshold, so the verdict is a test case too.
  std::vector<TestCase> cases{
      {"run", "verdict", verdict.passed ? "" : verdict_line(verdict), run_text(result, verdict)}};
  add_cases(cases, result, verdict);
  return suite_xml(title_or(result.title, stats::config_text(result.config, "url")), result.seconds, cases);
}

std::string comparison_junit(const stats::Comparison& comparison) {
  // A comparison that is not sure must not look like a pass.
  const bool passed =
      comparison.outcome.value_or(stats::Comparison::Outcome::kPassed) == stats::Comparison::Outcome::kPassed;
  std::vector<TestCase> cases{
      {"compare", "verdict", passed ? "" : comparison.summary.front(), comparison_text(comparison)}};
  for (const stats::Comparison::Section& section : comparison.sections) {
    for (const stats::Change& change : section.changes) {
      const stats::Change::Standing standing = change.standing();
      if (standing == stats::Change::Standing::kUnlimited || !comparison.outcome) continue;
      const std::string finding =
          fmt::format("{}: {} then {}, a change from {} to {}", judgement(change),
                      change.figure.metric.format(change.before), change.figure.metric.format(change.after),
                      format_change(change, change.low), format_change(change, change.high));
      cases.push_back({"figure", change.figure.name() + (section.label.empty() ? "" : " at " + section.label),
                       standing == stats::Change::Standing::kWithin ? "" : finding, finding});
    }
  }
  return suite_xml(title_or(comparison.title, "comparison"), 0, cases);
}

std::string sweep_junit(const Sweep& sweep) {
  std::vector<TestCase> cases;
  double seconds = 0;
  for (const SweepRun& run : sweep.runs) {
    cases.push_back(
        {"run", run.label(), run.status == SweepRun::Status::kPending ? "it was not run" : run.failure});
    if (run.figures.contains("seconds")) seconds += run.figures.at("seconds");
  }
  return suite_xml(title_or(sweep.title, "study"), seconds, cases);
}

}  // namespace hello::report
