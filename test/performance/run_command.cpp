#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>
#include <cstdio>

#include "base/files.hpp"
#include "commands.hpp"
#include "generator/max_rate.hpp"
#include "judge/verdict.hpp"
#include "loader.hpp"
#include "standard_output.hpp"

namespace hello::performance {
namespace {

/// Runs the capacity search, and prints each step and the conclusion to `out`.
load::MaxRate search_and_print(Loader& loader, std::FILE* out) {
  bool has_heading = false;
  const auto print_step = [&](const stats::SearchStep& step) {
    if (!std::exchange(has_heading, true))
      fmt::print(out, "{:>12} {:>12} {:>10}  outcome\n",
                 loader.plan().config.contains("user_rate") ? "users/s" : "asked/s", "valid/s", "p99");
    fmt::print(out, "{:>12} {:>12} {:>10}  {}\n", load::format_rate(step.asked_rate),
               load::format_rate(step.valid_rate), step.p99 ? format_duration(*step.p99) : "n/a",
               step.outcome);
    std::fflush(out);
  };
  load::MaxRate found = load::find_max_rate(
      loader.plan(), {.run = std::bind_front(&Loader::run, &loader),
                      .is_interrupted = [&] { return loader.signal_status().has_value(); },
                      .on_step = print_step});
  if (!found.stop_reason.empty()) fmt::print(out, "The search stops here: {}\n", found.stop_reason);
  if (found.rate) {
    fmt::print(out, "\nHighest rate that meets the thresholds: {} {}.\n", load::format_rate(*found.rate),
               stats::searched_unit(loader.plan().config));
    if (const auto ceiling = found.result.failing_rate)
      fmt::print(out, "The limit lies between {} and {}.\n", load::format_rate(*found.rate),
                 load::format_rate(*ceiling));
  } else {
    fmt::print(out, "\nNo rate was confirmed to meet the thresholds.\n");
  }
  if (!found.bottleneck.empty()) fmt::print(out, "{}\n", found.bottleneck);
  fmt::print(out, "\n");
  std::fflush(out);
  return found;
}

int run_once(const CommandLine& command_line) {
  load::Plan checked = load::make_plan(command_line);
  const report::Outputs outputs = read_outputs(command_line, checked.load.shard.rank);
  const auto metrics = read_metrics_address(command_line, checked.load.shard.rank);
  const auto request_log = open_request_log(command_line, checked.load.shard.rank);
  const bool has_script = checked.may_print;
  const int script_output = report::takes_standard_output(outputs) ? STDERR_FILENO : STDOUT_FILENO;
  std::optional<StandardOutputDiversion> diversion;
  if (has_script) diversion.emplace(script_output);
  Loader loader(std::move(checked), {.metrics = metrics, .request_log = request_log.get()});
  const load::Plan& plan = loader.plan();

  std::FILE* const out = report::takes_standard_output(outputs) ? stderr : stdout;
  stats::Result result = plan.finds_max_rate ? search_and_print(loader, out).result : loader.run(plan);
  result.title = command_line[kTitle];
  if (const auto warning = request_log ? request_log->finish() : std::nullopt)
    result.findings.push_back(*warning);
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
       performance compare OLD NEW        whether a new server, or a new result, is worse than the old

Loads an HTTP server, checks every response, and counts only the valid ones.

Exit status: 0 all was valid and every threshold met, 1 not so, 2 bad usage, 3 could not start.)";
  FlagGroup results = output_flag_group();
  std::ranges::copy(request_log_flags(), std::back_inserter(results.flags));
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
