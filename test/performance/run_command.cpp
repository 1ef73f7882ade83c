#include <unistd.h>
#include <algorithm>

#include "base/files.hpp"
#include "commands.hpp"
#include "judge/verdict.hpp"
#include "loader.hpp"
#include "output_flags.hpp"
#include "search_output.hpp"
#include "standard_output.hpp"

namespace hello::performance {
namespace {

int run_once(const CommandLine& command_line) {
  load::Plan checked = load::make_plan(command_line);
  const report::Outputs outputs = read_outputs(command_line, checked.load.shard.rank);
  const auto metrics = read_metrics_address(command_line, checked.load.shard.rank);
  const bool has_script = checked.may_print;
  const int script_output = report::takes_standard_output(outputs) ? STDERR_FILENO : STDOUT_FILENO;
  std::optional<StandardOutputDiversion> diversion;
  if (has_script) diversion.emplace(script_output);
  Loader loader(std::move(checked), {.metrics = metrics});
  const load::Plan& plan = loader.plan();

  stats::Result result;
  if (plan.finds_max_rate) {
    load::MaxRate outcome =
        search_and_print(loader, report::takes_standard_output(outputs) ? stderr : stdout);
    result = std::move(outcome.result);
  } else {
    result = loader.run(plan);
  }
  // A script's done() can still fail the run, so it goes before the verdict. What it prints follows the
  // report.
  const std::string epilogue = has_script ? capture_standard_output([&] { loader.conclude(result); }) : "";
  diversion.reset();
  const stats::Verdict verdict = stats::judge(result, plan.thresholds);
  report::write_outputs(outputs, result, verdict);
  write_all(script_output, epilogue);
  return loader.signal_status().value_or(verdict.passed ? 0 : 1);
}

}  // namespace

Command run_command() {
  CommandSpec spec = load::run_spec();
  spec.program = "performance";
  spec.usage = R"(
Usage: performance [flags] [URL]          one run
       performance try [flags] [URL]      one round of one user, shown in full
       performance study [flags] [URL]    a sweep of runs
       performance import FILE            a HAR file or curl commands, as a scenario
       performance report FILE...         saved results, drawn again
       performance merge FILE...          shards, made into one result
       performance compare OLD NEW        what changed between two results

Loads an HTTP server, checks every response, and counts only the valid ones.

Exit status: 0 all was valid and every threshold met, 1 not so, 2 bad usage, 3 could not start.)";
  const FlagGroup results = output_flag_group();
  const auto place = std::ranges::find(spec.groups, results.title, &FlagGroup::title);
  spec.groups.insert(spec.groups.erase(place), {results, metrics_flag_group()});
  FlagGroup everyday{"Everyday"};
  const std::vector<Option> flags = spec.flags();
  for (const std::string_view name :
       {"url", "num_connections", "num_threads", "duration", "number_of_requests", "rate", "header", "body",
        "scenario", "threshold", "json", "html"})
    everyday.flags.push_back(*std::ranges::find(flags, name, &Option::name));
  spec.groups.insert(spec.groups.begin(), everyday);
  spec.examples = R"(
  performance --number_of_requests=10000 --payload_size=16KiB
  performance -t2 -c100 -d30s --expect_body_contains=Hello http://localhost:8080/
  performance --rate=1000 --threshold='p99<20ms' --json=result.json)";
  return {spec, run_once};
}

}  // namespace hello::performance
