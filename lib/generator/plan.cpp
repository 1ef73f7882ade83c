#include "generator/plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>

#include "base/text.hpp"
#include "generator/foreign_flags.hpp"
#include "generator/plan/parts.hpp"

namespace hello::load {
namespace {

/// Notes a flag in the result's settings, as its declaration asks.
void record(const Option& flag, Planning& planning) {
  std::vector<std::string> values = planning.arguments.values(flag);
  if (flag.is(Option::kSecret)) {
    for (const std::string& value : values) planning.digest.add_hidden(value);
  }
  if (values.empty() && !flag.fallback.empty()) values.emplace_back(flag.fallback);
  if (values.empty()) return;
  const std::string name(flag.name);
  if (flag.is(Option::kFile))
    planning.config[name] = printable(values.back().substr(values.back().rfind('/') + 1));
  if (!flag.is(Option::kRecorded)) return;
  SettingValue value = flag.read(values.back());
  if (flag.is(Option::kRepeatable) && values.size() > 1) {
    for (std::string& each : values) each = planning.digest.show(name, each);
    value = values;
  } else if (auto* text = std::get_if<std::string>(&value)) {
    *text = planning.digest.show(name, *text, flag.is(Option::kLoad) ? 2000 : 200);
  }
  if (value != SettingValue(false) || !flag.fallback.empty()) planning.config[name] = std::move(value);
}

void check_words(const Planning& planning) {
  if (planning.words.empty()) return;
  require(planning.words.front().find("://") == std::string::npos,
          "a run takes one URL; to load several, list them in a file for --targets");
  planning.arguments.forbid_operands(planning.arguments.operands().size() - planning.words.size());
}

void plan_trial(const WorkloadKind& kind, Plan& plan) {
  plan.load = {.connections = 1, .pace = UserRate{1, 1}, .seed = plan.load.seed, .skips_thinking = true};
  plan.run = {.duration = kind.longest_trial.value_or(plan.client.timeout)};
}

void plan_thresholds(const CommandLine& arguments, Plan& plan) {
  if (!arguments.given(kThreshold)) return;
  const std::string text = threshold_text(arguments);
  plan.thresholds = stats::parse_thresholds(text);
  plan.config["threshold"] = text;
  for (const stats::Threshold& threshold : plan.thresholds) {
    if (!threshold.step.empty()) plan.load.limited_steps.push_back(threshold.step);
  }
  check_thresholds(plan);
}

std::vector<FlagGroup> flags_of_every_run() {
  return {target_flags(),
          load_flags(),
          user_flags(),
          group_flags(),
          header_flags(),
          tls_flags(),
          {"Results", {kThreshold}},
          server_watch_flags(),
          shard_flags()};
}

}  // namespace

CommandSpec run_spec(const WorkloadTable& table) {
  CommandSpec spec{.groups = flags_of_every_run(), .foreign_flags = foreign_flags()};
  std::vector<FlagGroup> of_workloads = workload_flags(table);
  const auto requests = std::ranges::find(spec.groups, of_workloads.front().title, &FlagGroup::title);
  std::vector<Option>& shared = of_workloads.front().flags;
  shared.insert(shared.end(), requests->flags.begin(), requests->flags.end());
  spec.groups.insert(spec.groups.erase(requests), of_workloads.begin(), of_workloads.end());
  return spec;
}

std::set<std::string> per_host_settings(const WorkloadTable& table) {
  std::set<std::string> names;
  for (const Option& flag : run_spec(table).flags()) {
    if (flag.is(Option::kPerHost) || flag.is(Option::kFile)) names.emplace(flag.name);
  }
  return names;
}

std::string threshold_text(const CommandLine& arguments) {
  return fmt::format("{}", fmt::join(arguments.values(kThreshold), ","));
}

void check_thresholds(const Plan& plan) {
  stats::Figures figures;
  std::vector<std::string> steps;
  bool knows_figures = true;
  bool knows_steps =
      std::ranges::any_of(plan.thresholds, [](const stats::Threshold& each) { return !each.step.empty(); });
  for (const Plan& part : plan.parts()) {
    const Workload& workload = *part.workload;
    add_figures(figures, figures_of(workload, part.load));
    knows_figures = knows_figures && !workload.traits.names_figures_in_run;
    auto names = knows_steps ? workload.possible_steps() : std::nullopt;
    knows_steps = names.has_value();
    if (names) std::ranges::move(*names, std::back_inserter(steps));
  }
  for_flag(kThreshold.name, [&] {
    if (knows_figures) check_threshold_figures(plan.thresholds, figures);
    if (knows_steps) check_threshold_steps(plan.thresholds, steps);
  });
}

Plan make_plan(const CommandLine& arguments, const WorkloadTable& table, Transcript* transcript) {
  if (!arguments.groups().empty()) return plan_groups(arguments, table);
  require(transcript != nullptr || !arguments.given("start_after"),
          "--start_after is for a --group, which then starts later than the others");
  return plan_part(arguments, table, transcript, "");
}

Plan plan_part(const CommandLine& arguments, const WorkloadTable& table, Transcript* transcript,
               const std::string& name) {
  Plan plan;
  plan.name = name;
  InputDigest digest;
  Planning planning{
      arguments, plan.run, plan.load, plan.client, plan.config, digest, {.transcript = transcript}};
  plan_target(planning);
  const WorkloadKind& kind = choose_workload(table, planning);
  if (!kind.runs_users_code) check_words(planning);
  plan.config["workload"] = std::string(kind.name);
  for (const Option& flag : CommandSpec{.groups = flags_of_every_run()}.flags()) record(flag, planning);
  planning.digest.show("url", planning.basis.url.text(), 2000);
  const http::HeaderClaims claims = plan_headers(planning, kind);
  for (const Option& flag : kind.options) record(flag, planning);
  planning.demand = plan_load(arguments, plan);
  if (transcript != nullptr) {
    plan_trial(kind, plan);
    planning.demand = {.users = 1};
  }

  plan.workload = kind.make(planning);
  plan.title = stats::config_text(plan.config,
                                  std::string(kind.needs_file ? kind.chosen_by.front().name : "workload"));
  if (plan.workload->traits.timetable && transcript == nullptr)
    plan_timetable(arguments, kind.chosen_by.front(), plan);
  plan.may_print = kind.runs_users_code || plan.workload->traits.runs_slow_code;
  plan.secrets = planning.basis.secrets;
  plan_route(planning);
  const http::Url& url = plan.client.url;
  require(!url.websocket || plan.client.protocol != nullptr,
          fmt::format("a ws:// or wss:// URL is for --workload=websocket; for {}, write http:// or https://",
                      kind.name));
  require(!planning.basis.sampled_share || plan.client.protocol == nullptr,
          "--trace needs requests with headers, which this workload's messages do not have");
  for_flag("header", [&] {
    claims.check_length(planning.body_size);
    claims.check_url(url.tls,
                     planning.keeps_path ? std::optional<std::string_view>(url.target) : std::nullopt);
  });
  plan_server_watch(planning, plan.run);
  plan_thresholds(arguments, plan);
  if (const auto content = digest.content()) plan.config["content_digest"] = *content;
  if (const auto hidden = digest.hidden()) plan.config["hidden_digest"] = *hidden;
  return plan;
}

PreparedPlan::PreparedPlan(Plan plan) : plan_(std::move(plan)) {
  for (const Plan& part : plan_.parts()) targets_.emplace_back(part.client);
  for (std::size_t i = 0; const Plan& part : plan_.parts()) {
    part.workload->get_ready(targets_[i++]);
    check_thresholds(part);
  }
}

}  // namespace hello::load
