#include "hello/load.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "conversions.hpp"
#include "generator/max_rate.hpp"
#include "judge/verdict.hpp"
#include "report/outputs.hpp"
#include "report/run_parts.hpp"
#include "report/run_report.hpp"
#include "results/result_json.hpp"

namespace hello {

struct __attribute__((visibility("hidden"))) LoadResult::Measurements {
  stats::Result result;
};

struct LoadResultAccess {
  static void keep(LoadResult& summary, stats::Result result) {
    summary.measurements_ =
        std::make_shared<const LoadResult::Measurements>(LoadResult::Measurements{std::move(result)});
  }
};

namespace {

load::Plan read_plan(const std::vector<std::string>& arguments) {
  CommandSpec spec = load::run_spec();
  FlagGroup& outputs = spec.groups.emplace_back();
  for (const std::string_view name : report::output_formats()) outputs.flags.push_back({name});
  const CommandLine command_line(spec, arguments);
  require(!command_line.wants_help() && !command_line.wants_version(),
          "--help and --version are for the program, not for run_load");
  for (const Option& output : outputs.flags) {
    require(
        !command_line.given(output),
        fmt::format("--{}: run_load writes no file; its result holds the report and the JSON", output.name));
  }
  return load::make_plan(command_line);
}

load::MaxRate run_or_search(const load::PreparedPlan& prepared) {
  if (!prepared.plan().finds_max_rate) return {.result = prepared.run(prepared.plan())};
  return load::find_max_rate(prepared.plan(),
                             {.run = [&](const load::Load& step) { return prepared.run(step); }});
}

LoadResult summarise(stats::Result result, const stats::Verdict& verdict) {
  LoadResult summary;
  summary.passed = verdict.passed;
  summary.verdict = report::verdict_line(verdict);
  summary.report = report::run_text(result, verdict);
  summary.json = stats::to_json(result, verdict.record());
  summary.valid = result.requests.valid;
  summary.failed = result.requests.failed;
  summary.unfinished = result.requests.unfinished;
  summary.unsent = result.requests.unsent;
  for (const auto& [cause, failures] : result.errors) summary.errors[cause] = failures.count;
  summary.statuses = result.statuses;
  for (const stats::Finding& warning : result.findings) summary.warnings.push_back(warning.message);
  LoadResultAccess::keep(summary, std::move(result));
  return summary;
}

}  // namespace

double LoadResult::figure(std::string_view name, std::string_view step) const {
  const stats::Metric metric = with_public_errors([&] { return stats::parse_metric(name); });
  if (!measurements_) throw Error("this result is not from run_load");
  const stats::Result& result = measurements_->result;
  const stats::Step* of_step = nullptr;
  if (!step.empty()) {
    const auto found = std::ranges::find(result.steps, step, &stats::Step::name);
    if (found == result.steps.end()) throw Error(fmt::format("the run has no step '{}'", printable(step)));
    if (!metric.applies_to_steps) throw Error(metric.name + " is a figure of the whole run only");
    of_step = &*found;
  }
  const std::optional<double> value = metric.of(result, of_step);
  if (!value) throw Error(fmt::format("the run has no data for {}. {}", metric.name, verdict));
  return *value;
}

LoadResult run_load(const LoadOptions& options) {
  std::vector<std::string> arguments = options.flags;
  if (!options.url.empty()) arguments.insert(arguments.begin(), options.url);
  return with_public_errors([&] {
    const load::PreparedPlan prepared(read_plan(arguments));
    load::MaxRate outcome = run_or_search(prepared);
    prepared.conclude(outcome.result);
    const stats::Verdict verdict = stats::judge(outcome.result, prepared.plan().thresholds);
    LoadResult summary = summarise(std::move(outcome.result), verdict);
    summary.max_rate = outcome.rate;
    return summary;
  });
}

}  // namespace hello
