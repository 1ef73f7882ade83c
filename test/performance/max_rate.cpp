#include "max_rate.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/errors.hpp"
#include "load/rate_search.hpp"

namespace hello::performance {
namespace {

using namespace std::chrono_literals;

/// Above capacity a backlog grows all through a run. A short run must not pass just because it ended in time.
constexpr double kLongestBacklogShare = 0.02;

std::string rate_text(double rate) {
  return format_number(rate, rate < 100 ? 1 : 0);
}

/// Half of what a closed loop manages in a second, so that the search starts near the answer but below it.
double first_rate(Loader& loader, const RunPlan& plan) {
  if (plan.run.rate) return plan.run.rate->opening_rate();
  load::RunSettings probe = plan.run;
  probe.duration = 1s;
  return std::max(1.0, std::round(loader.run(probe, plan.config).request_rate().value_or(0) / 2));
}

/// Empty if the step passed.
std::string objection(const stats::Result& result, std::vector<stats::Threshold> thresholds) {
  // A least rate says nothing of whether a step was too fast. It judges the answer.
  std::erase_if(thresholds, [](const stats::Threshold& threshold) { return !threshold.upper; });
  const stats::Verdict verdict = stats::judge(result, thresholds);
  if (!verdict.passed) return verdict.summary();
  const Duration behind = result.send_delay.percentile(90).value_or(0s);
  return to_seconds(behind) > kLongestBacklogShare * result.seconds
             ? "it fell " + format_duration(behind) + " behind the schedule"
             : "";
}

std::string what_limited(const stats::Result& failure, const load::RunSettings& settings) {
  if (failure.has_warning("generator_saturated")) {
    return "The generator was the limit, so the server may manage more. Add --num_threads, or use more "
           "hosts.";
  }
  const double in_flight =
      failure.request_rate().value_or(0) * to_seconds(failure.service_time.mean().value_or(0s));
  if (in_flight < 0.9 * static_cast<double>(settings.connections * settings.in_flight))
    return "The generator was not the limit.";
  return "The generator was not the limit, but every connection was busy: more of them may reach a higher "
         "rate.";
}

}  // namespace

MaxRate find_max_rate(Loader& loader, const RunPlan& plan, const std::vector<stats::Threshold>& thresholds,
                      std::FILE* out) {
  load::RateSearch search(first_rate(loader, plan));
  MaxRate outcome;
  std::vector<std::string> steps;
  std::optional<stats::Result> lowest_failure;
  fmt::print(out, "{:>12} {:>12} {:>10}  outcome\n", "asked/s", "valid/s", "p99");
  while (search.next() && !loader.signal_status()) {
    const double rate = *search.next();
    load::RunSettings settings = plan.run;
    settings.rate = load::RateProfile::constant(rate);
    stats::Config config = plan.config;
    config["rate"] = rate;
    try {
      outcome.result = loader.run(settings, config);
    } catch (const StartError& error) {
      if (steps.empty()) throw;
      fmt::print(out, "The search stops here: {}\n", error.what());
      break;
    }
    const std::string problem = objection(outcome.result, thresholds);
    const std::string verdict = !problem.empty()         ? "failed: " + problem
                                : search.is_confirming() ? "confirmed"
                                                         : "passed";
    const auto p99 = outcome.result.latency.percentile(99);
    fmt::print(out, "{:>12} {:>12} {:>10}  {}\n", rate_text(rate),
               rate_text(outcome.result.request_rate().value_or(0)), p99 ? format_duration(*p99) : "n/a",
               verdict);
    std::fflush(out);
    steps.push_back(fmt::format("{}/s {}", rate_text(rate), verdict));
    if (!problem.empty()) lowest_failure = outcome.result;
    search.record(problem.empty());
  }

  outcome.found = search.answer().has_value();
  outcome.result.config["find_max_rate"] = steps;
  if (outcome.found) {
    outcome.result.config["max_rate"] = *search.answer();
    fmt::print(out, "\nHighest rate that meets the thresholds: {} requests/s.\n",
               rate_text(*search.answer()));
  } else {
    fmt::print(out, "\nNo rate was confirmed to meet the thresholds.\n");
  }
  if (outcome.found && lowest_failure) {
    const std::string limit = what_limited(*lowest_failure, plan.run);
    fmt::print(out, "{}\n", limit);
    if (lowest_failure->has_warning("generator_saturated"))
      outcome.result.warnings.push_back({"generator_limit", limit});
  }
  fmt::print(out, "\n");
  std::fflush(out);
  return outcome;
}

}  // namespace hello::performance
