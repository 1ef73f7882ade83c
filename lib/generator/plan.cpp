#include "generator/plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "generator/plan/parts.hpp"
#include "generator/plan/route.hpp"
#include "judge/trust.hpp"
#include "workloads/scenario/scenario.hpp"
#include "workloads/websocket/late_faults.hpp"

namespace hello::load {
namespace {

void plan_thresholds(const Options& options, Plan& plan) {
  const std::string text = joined_thresholds(options.thresholds);
  plan.thresholds = for_flag("threshold", [&] { return stats::parse_thresholds(text); });
  for (const stats::Threshold& threshold : plan.thresholds) {
    if (!threshold.step.empty()) plan.run.limited_steps.push_back(threshold.step);
  }
  if (!plan.thresholds.empty()) plan.config["threshold"] = text;
  if (const auto warning = unit_warning(plan.thresholds)) plan.warnings.push_back(*warning);
}

void check_steps(const Plan& plan, const std::vector<std::string>& step_names) {
  for_flag("threshold", [&] { stats::check_threshold_steps(plan.thresholds, step_names); });
}

/// Reads the scenario as its workload will, so that a study finds a mistake in it before any run.
void check_scenario(Plan& plan, InputDigest& digest) {
  const WorkloadSettings& workload = plan.workload;
  if (!workload.scenario_text) return;
  const scenario::Scenario read = scenario::load_scenario(workload, plan.client.url);
  std::vector<std::string> step_names;
  step_names.reserve(read.steps.size());
  for (const scenario::Step& step : read.steps) step_names.push_back(step.name);
  check_steps(plan, step_names);
  choose_tunnel(read, plan);
  digest_scenario(*workload.scenario_text, digest);
  digest_scenario_files(read, digest);
}

}  // namespace

Plan make_plan(const Options& options) {
  Plan plan;
  InputDigest digest;
  read_targets_file(options, plan);
  plan_target(options, plan, digest);
  plan_requests(options, plan, digest);
  plan_targets(options, plan, digest);
  plan_streams(options, plan, digest);
  plan_grpc(options, plan, digest);
  plan_header_claims(options, plan);
  choose_tunnel(plan);
  plan_browser(options, plan);
  plan_websocket(options, plan, digest);
  plan_load(options, plan);
  plan_script(options, plan, digest);
  plan_thresholds(options, plan);
  check_scenario(plan, digest);
  check_target_steps(plan);
  if (const auto content = digest.content()) plan.config["content_digest"] = *content;
  if (const auto hidden = digest.hidden()) plan.config["hidden_digest"] = *hidden;
  return plan;
}

PreparedPlan::PreparedPlan(Plan plan)
    : plan_(std::move(plan)), target_(plan_.client), workload_(make_workload(plan_.workload, target_)) {
  if (workload_->steps() == Workload::Steps::kFew) check_steps(plan_, workload_->step_names());
}

stats::Result PreparedPlan::run(const RunSettings& settings, stats::Config config,
                                const RunHooks& hooks) const {
  RunSettings adjusted = settings;
  workload_->begin_run(adjusted);
  stats::Result result = load::run(adjusted, target_, *workload_, hooks);
  workload_->describe(config);
  for (stats::Warning& warning : workload_->take_warnings()) result.warnings.push_back(std::move(warning));
  result.config = std::move(config);
  if (plan_.client.websocket) count_late_faults(plan_.client.websocket->remarks, result);
  result.warnings.insert(result.warnings.begin(), plan_.warnings.begin(), plan_.warnings.end());
  add_proxy_warning(plan_.client, result);
  stats::add_statistical_warnings(result);
  return result;
}

std::optional<stats::Warning> unit_warning(const std::vector<stats::Threshold>& thresholds) {
  std::vector<std::string> doubts;
  for (const stats::Threshold& threshold : thresholds) {
    const std::string_view text = threshold.text;
    const std::string_view limit = trim(text.substr(text.find_last_of("<>=") + 1));
    if (threshold.metric.unit == stats::Metric::Unit::kFraction && to_double(limit) == 1)
      doubts.push_back(fmt::format("the threshold {0} means 100%; write {0}% for one in a hundred", text));
    if (threshold.metric.unit != stats::Metric::Unit::kMilliseconds || to_double(limit).value_or(0) < 1)
      continue;
    doubts.push_back(fmt::format("the threshold {0} means {1} seconds; write {0}ms or {0}s", text, limit));
  }
  if (doubts.empty()) return std::nullopt;
  return stats::Warning{"threshold_without_unit", fmt::format("{}", fmt::join(doubts, "; "))};
}

std::string joined_thresholds(const std::vector<std::string>& lists) {
  std::string text;
  for (const std::string& list : lists) {
    if (!trim(list).empty()) text.append(text.empty() ? "" : ",").append(list);
  }
  return text;
}

}  // namespace hello::load
