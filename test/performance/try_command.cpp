#include <fmt/format.h>

#include "commands.hpp"
#include "generator/trial.hpp"
#include "judge/verdict.hpp"
#include "loader.hpp"
#include "report/summary.hpp"
#include "run_flags.hpp"

namespace hello::performance {
namespace {

int try_once(const CommandLine& command_line) {
  load::Transcript transcript;
  Loader loader(load::one_round_of(read_plan(command_line, load::without_load), transcript),
                {.is_brief = true});
  const load::Plan& plan = loader.plan();
  stats::Result result = loader.run(plan.run, plan.config);
  loader.conclude(result);
  const stats::Verdict verdict = load::judge_round(result);
  fmt::print("{}{}\n", transcript.text(plan.run.secrets), report::verdict_line(verdict));
  return loader.signal_status().value_or(verdict.passed ? 0 : 1);
}

}  // namespace

Command try_command() {
  CommandSpec spec = run_command().spec;
  spec.program = "performance try";
  spec.usage = R"(
Usage: performance try [flags] [URL]

Plays one round of one user, without its pauses, and shows each request, response, check and capture.
Secrets are hidden. It takes the flags of a run, and ignores those for the load, the thresholds and the outputs.

Exit status: 0 every response was valid, 1 not so, 2 bad usage, 3 could not start.)";
  spec.examples = R"(
  performance try --scenario=shop.json http://localhost:8080/)";
  return {spec, try_once};
}

}  // namespace hello::performance
