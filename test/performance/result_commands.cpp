// The commands that read saved results: report and merge.

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "base/files.hpp"
#include "base/text.hpp"
#include "commands.hpp"
#include "generator/plan.hpp"
#include "judge/verdict.hpp"
#include "judge/warnings.hpp"
#include "results/merge.hpp"
#include "results/result_files.hpp"
#include "study/folder.hpp"

namespace hello::performance {
namespace {

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

/// Visits the results in files, in the folders of studies, or on standard input, each with a name for it.
void for_each_named_result(std::vector<std::string> paths,
                           const std::function<void(stats::Result, const std::string&)>& visit) {
  if (paths.empty() && isatty(STDIN_FILENO) == 1) throw UsageError("name the files that hold the results");
  if (paths.empty()) paths.emplace_back("-");
  for (const std::string& path : paths) {
    for (const std::string& file : is_folder(path) ? study::result_files(path) : std::vector{path}) {
      const std::string name = file == "-" ? "standard input" : file;
      // Results are numbered only in a file that has several, so each is held until the next is read.
      stats::Result waiting;
      std::size_t count = 0;
      stats::for_each_result(file, [&](stats::Result result) {
        if (count > 0) visit(std::move(waiting), fmt::format("result {} of {}", count, name));
        waiting = std::move(result);
        ++count;
      });
      visit(std::move(waiting), count == 1 ? name : fmt::format("result {} of {}", count, name));
    }
  }
}

/// `--threshold` takes the place of the run's own.
void apply_threshold(const CommandLine& command_line, stats::Result& result) {
  if (!command_line.given(load::kThreshold)) return;
  result.config["threshold"] = load::threshold_text(command_line);
  for_flag(load::kThreshold.name, [&] {
    check_threshold_figures(thresholds_of(result), result.figures);
    if (result.has_fixed_steps) check_threshold_steps(thresholds_of(result), step_names(result));
  });
  stats::add_statistical_warnings(result);
}

/// Returns whether it passed.
bool report_one(const CommandLine& command_line, const report::Outputs& outputs, stats::Result result) {
  result.title = command_line.find(kTitle).value_or(result.title);
  const stats::Verdict verdict = judge(result, thresholds_of(result));
  report::write_outputs(outputs, result, verdict);
  return verdict.passed;
}

int run_report(const CommandLine& command_line) {
  const std::vector<std::string>& paths = command_line.operands();
  const report::Outputs outputs = read_outputs(command_line);
  const bool judging = command_line.given(load::kThreshold);
  if (paths.size() == 1 && is_folder(paths[0]) && !judging) {
    report::Sweep sweep = study::read_sweep(paths[0]);
    sweep.title = command_line[kTitle];
    report::write_outputs(outputs, sweep);
    return 0;
  }
  report::SweepBuilder builder;
  stats::Result last;
  for_each_named_result(paths, [&](stats::Result result, const std::string& name) {
    apply_threshold(command_line, result);
    builder.add(result, name);
    last = std::move(result);
  });
  for (const std::string& path : paths) {
    if (!is_folder(path)) continue;
    report::Sweep planned = study::read_sweep(path);
    for (report::SweepRun& run : planned.runs) {
      if (run.file.empty()) builder.add_without_result(std::move(run));
    }
  }
  report::Sweep sweep = std::move(builder).finish();
  sweep.title = command_line[kTitle];
  if (sweep.runs.size() == 1) return report_one(command_line, outputs, std::move(last)) || !judging ? 0 : 1;
  report::write_outputs(outputs, sweep);
  return sweep.passed() || !judging ? 0 : 1;
}

int run_merge(const CommandLine& command_line) {
  const report::Outputs outputs = read_outputs(command_line);
  // A result may be overwritten by another, but a shard would be lost under the merged one.
  for (const std::string& shard : command_line.operands()) {
    if (std::error_code ignored;
        outputs.contains("json") && std::filesystem::equivalent(shard, outputs.at("json"), ignored))
      throw UsageError(
          fmt::format("--json: '{}' is one of the shards; give the output another name", printable(shard)));
  }
  stats::ShardMerger merger(load::per_host_settings());
  for_each_named_result(command_line.operands(), [&](stats::Result shard, const std::string& name) {
    merger.add(std::move(shard), name);
  });
  stats::Result result = merger.merged();
  stats::add_statistical_warnings(result);
  apply_threshold(command_line, result);
  return report_one(command_line, outputs, std::move(result)) ? 0 : 1;
}

}  // namespace

Command report_command() {
  return {{.program = "performance report",
           .usage = R"(
Usage: performance report [flags] FILE...

Draws saved results again. Several results, or a study's folder, make a table, a CSV row each and one page.

Exit status: 0, or 1 if --threshold is given and not met; 2 bad usage or input.)",
           .groups = {output_flag_group()},
           .glossaries = {{"Warnings", stats::kWarningCodes}, {"Diagnoses", stats::kDiagnosisCodes}},
           .examples = R"(
  performance report result.json --html=result.html
  performance report results/)"},
          run_report};
}

Command merge_command() {
  return {{.program = "performance merge",
           .usage = R"(
Usage: performance merge [flags] [FILE...]

Makes the shards of one job into one result. With no file it finds them among the lines of standard input.

Exit status: 0 all was valid and every threshold met, 1 not so, 2 shards missing, repeated or different.)",
           .groups = {output_flag_group()},
           .examples = R"(
  performance merge out.*.json --json=all.json
  kubectl logs --selector=job-name=load --tail=-1 | performance merge --threshold='p99<20ms')"},
          run_merge};
}

std::vector<stats::Result> read_all_results(const std::string& path) {
  std::vector<stats::Result> results;
  for_each_named_result(
      {path}, [&](stats::Result result, const std::string&) { results.push_back(std::move(result)); });
  if (is_folder(path)) std::ranges::move(study::runs_without_results(path), std::back_inserter(results));
  return results;
}

}  // namespace hello::performance
