#include <fmt/format.h>
#include <algorithm>

#include "commands.hpp"
#include "judge/verdict.hpp"
#include "loader.hpp"
#include "report/run_parts.hpp"
#include "workloads/http/transcript.hpp"

namespace hello::performance {
namespace {

stats::Verdict judge_round(const stats::Result& result) {
  // After a failure, it goes without saying that later steps were not sent.
  const auto failed =
      std::ranges::find_if(result.steps, [](const stats::Step& step) { return step.requests.failed > 0; });
  if (failed == result.steps.end()) return stats::judge(result, {});
  return {.passed = false, .reasons = {"the step '" + failed->name + "' failed"}};
}

int try_group(const CommandLine& command_line) {
  load::Transcript transcript;
  Loader loader(load::make_plan(command_line, load::workload_table(), &transcript), {.is_brief = true});
  const load::Plan& plan = loader.plan();
  stats::Result result = loader.run(plan);
  loader.conclude(result);
  const stats::Verdict verdict = judge_round(result);
  fmt::print("{}{}\n", transcript.text(plan.secrets), report::verdict_line(verdict));
  return loader.signal_status().value_or(verdict.passed ? 0 : 1);
}

int try_once(const CommandLine& command_line) {
  if (command_line.groups().empty()) return try_group(command_line);
  int status = 0;
  for (const std::string& name : command_line.groups()) {
    fmt::print("{}==== Group {}\n", name == command_line.groups().front() ? "" : "\n", name);
    status = std::max(status, try_group(load::arguments_of_group(command_line, name)));
    if (status > 1) break;
  }
  return status;
}

}  // namespace

Command try_command() {
  CommandSpec spec = run_command().spec;
  spec.ignored = spec.remove(Option::kLoad);
  spec.program = "performance try";
  spec.usage = R"(
Usage: performance try [flags] [URL]

Plays one round of one user, without its pauses, and shows each request, response, check and capture.
Secrets are hidden. A run's flags for the load, the thresholds and the outputs may stay, and are ignored.

Exit status: 0 every response was valid, 1 not so, 2 bad usage, 3 could not start.)";
  spec.examples = R"(
  performance try --scenario=shop.json http://localhost:8080/)";
  return {spec, try_once};
}

}  // namespace hello::performance
