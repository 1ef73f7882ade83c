// One run of a plan. The declaration is in plan.hpp.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "generator/plan.hpp"
#include "judge/lost_cause.hpp"
#include "judge/warnings.hpp"

namespace hello::load {
namespace {

/// A proxy that forwards requests refuses one with a status, as the server would.
void add_proxy_warning(const http::ClientSettings& client, stats::Result& result) {
  if (!client.proxy || client.tunnels() || result.errors.empty()) return;
  const std::string proxy = printable(client.proxy->address.text());
  if (result.statuses.contains(407)) {
    result.findings.push_back(
        {"proxy_refused", fmt::format("The proxy {} refused requests with status 407. Give its credentials "
                                      "as --proxy=http://NAME:PASSWORD@HOST:PORT.",
                                      proxy)});
    return;
  }
  std::vector<int> doubtful;
  for (const int status : {401, 403, 500, 502, 503, 504}) {
    if (result.statuses.contains(status)) doubtful.push_back(status);
  }
  if (doubtful.empty()) return;
  result.findings.push_back(
      {"proxy_may_have_answered",
       fmt::format("Status {} may have come from the proxy {}, and not from the server.",
                   fmt::join(doubtful, " or "), proxy)});
}

/// At most how many requests the whole job will count, if that is known.
std::optional<double> most_requests(const RunSettings& run, const Group& group) {
  if (group.workload.traits.sends_many_in_turn) return std::nullopt;
  const LoadSettings& load = group.settings;
  std::optional<double> due;
  if (load.request_rate() != nullptr && run.duration && load.arrival == Arrival::kUniform)
    due = load.request_rate()->arrivals_by(to_seconds(*run.duration)) + 1;
  if (load.count) due = std::min(due.value_or(1e18), static_cast<double>(*load.count));
  // Those that are left over from a warm-up may count too.
  return due ? std::optional(*due + static_cast<double>(load.connections * load.in_flight)) : std::nullopt;
}

/// Those of a group that is part of a run with `of_run`. A limit on the total says little of one group.
std::vector<stats::Threshold> limits_to_watch(const Plan& group,
                                              const std::vector<stats::Threshold>& of_run) {
  std::vector<stats::Threshold> limits;
  for (stats::Threshold limit : of_run) {
    if (limit.step.empty() && limit.upper && limit.metric.unit == stats::Metric::Unit::kFraction) {
      limit.limit = 2;  // No share exceeds this, so the limit only says that errors are allowed.
    } else if (limit.step.empty() && limit.metric.rank != 100) {
      continue;
    }
    limits.push_back(std::move(limit));
  }
  limits.insert(limits.end(), group.thresholds.begin(), group.thresholds.end());
  return limits;
}

}  // namespace

PreparedPlan::Run::Run(const PreparedPlan& prepared, const Load& load) : plan_(prepared.plan_), load_(load) {
  for (std::size_t i = 0; const Plan& part : plan_.parts()) {
    const bool is_given = plan_.groups.empty() || (plan_.finds_max_rate && i == plan_.searched_group);
    LoadSettings& settings = settings_.emplace_back(is_given ? load.load : part.load);
    part.workload->begin_run(settings);
    groups_.push_back({settings, prepared.targets_[i++], *part.workload});
  }
}

stats::Result PreparedPlan::Run::finish(std::vector<stats::Result> results) const {
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Plan& part = plan_.parts()[i];
    stats::Result& result = results[i];
    result.group = part.name;
    result.config = plan_.groups.empty() ? load_.config : part.config;
    for (const char* searched : {"rate", "user_rate"}) {
      if (part.finds_max_rate && load_.config.contains(searched))
        result.config[searched] = load_.config.at(searched);
    }
    for (const auto& [name, value] : part.workload->traits.settings) result.config[name] = value;
    part.workload->end_run(result);
    add_proxy_warning(part.client, result);
    stats::add_statistical_warnings(result);
  }
  if (plan_.groups.empty()) return std::move(results.front());
  stats::Result total = stats::total_of_groups(std::move(results));
  total.config = load_.config;
  if (plan_.load.is_to_be_merged) total.shard = {plan_.load.shard.rank, plan_.load.shard.count};
  return total;
}

stats::Result PreparedPlan::run(const Load& load, RunHooks hooks) const {
  const Run planned(*this, load);
  std::vector<std::string> lost_causes(planned.groups().size());
  if (plan_.fails_fast) {
    hooks.on_progress = [&, show = hooks.on_progress](std::size_t group, const stats::Progress& progress) {
      lost_causes[group] = why_it_cannot_pass(
          progress,
          plan_.groups.empty() ? plan_.thresholds : limits_to_watch(plan_.groups[group], plan_.thresholds),
          most_requests(load.run, planned.groups()[group]));
      return (!show || show(group, progress)) && lost_causes[group].empty();
    };
  }
  std::vector<stats::Result> results = load::run(load.run, planned.groups(), hooks);
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!lost_causes[i].empty() && !results[i].complete)
      results[i].findings.push_back({"failed_fast", lost_causes[i], stats::Finding::Effect::kCutsShort});
  }
  return planned.finish(std::move(results));
}

void PreparedPlan::conclude(stats::Result& result) const {
  if (plan_.groups.empty()) return plan_.workload->conclude(result);
  result.figures.clear();
  for (std::size_t i = 0; i < result.groups.size(); ++i) {
    plan_.groups[i].workload->conclude(result.groups[i]);
    add_figures(result.figures, result.groups[i].figures);
    result.complete = result.complete && result.groups[i].complete;
  }
}

}  // namespace hello::load
