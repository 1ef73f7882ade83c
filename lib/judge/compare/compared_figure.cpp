#include "judge/compare/compared_figure.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "cli/flag_values.hpp"
#include "judge/thresholds.hpp"
#include "results/percentiles.hpp"

namespace hello::stats {
namespace {

using Weight = ComparedFigure::Weight;

constexpr std::string_view kServerCpu = "server_cpu";

/// The server's CPU time for each valid response.
Metric server_cpu() {
  return {std::string(kServerCpu), Metric::Unit::kMilliseconds,
          [](const Result& result, const Step*) -> std::optional<double> {
            if (!result.server || result.traffic.valid_responses == 0) return std::nullopt;
            return result.server->cpu_seconds * 1e3 / static_cast<double>(result.traffic.valid_responses);
          },
          false};
}

std::vector<std::pair<Metric, Weight>> metrics_of_run(const Result& result) {
  std::vector<std::pair<Metric, Weight>> metrics;
  const auto add = [&](std::initializer_list<const char*> names, Weight weight) {
    for (const char* name : names) metrics.emplace_back(parse_metric(name), weight);
  };
  add({"request_rate", "error_rate", "mean", "p50"}, Weight::kMain);
  add({"p90", "p95", "p99"}, Weight::kOther);
  // One sample decides the maximum, and a payload may shrink for the better.
  add({"max"}, Weight::kShown);
  if (result.traffic.socket_received > 0) add({"mbps_sent", "mbps_received"}, Weight::kShown);
  if (result.failed_latency.count() > 0)
    metrics.emplace_back(with_failed_requests(parse_metric("mean")), Weight::kOther);
  if (result.rounds) add({"failed_rounds"}, Weight::kOther);
  for (const Figure& figure : result.figures) {
    for (const Metric& metric : main_metrics(figure)) {
      const bool is_count = figure.kind == Figure::Kind::kCount;
      const bool is_main = !figure.is_users_own && !figure.is_servers_own() &&
                           (is_count ? !figure.rate_name.empty() : metric.percent == 50);
      metrics.emplace_back(metric, is_main                               ? Weight::kMain
                                   : is_count || figure.is_servers_own() ? Weight::kShown
                                                                         : Weight::kOther);
    }
  }
  return metrics;
}

}  // namespace

void ComparedFigure::Tally::add(const Tally& other) {
  times.add(other.times);
  amount += other.amount;
  base += other.base;
}

std::string ComparedFigure::name() const {
  return fmt::format("{}{}{}{}{}", group, group.empty() ? "" : "/", step, step.empty() ? "" : ":",
                     metric.name);
}

std::pair<const Result*, const Step*> ComparedFigure::find_in(const Result& result) const {
  const auto part = std::ranges::find(result.groups, group, &Result::group);
  if (!group.empty() && part == result.groups.end()) return {};
  const Result& run = group.empty() ? result : *part;
  if (step.empty()) return {&run, nullptr};
  const auto found = std::ranges::find(run.steps, step, &Step::name);
  return found == run.steps.end() ? std::pair<const Result*, const Step*>() : std::pair(&run, &*found);
}

ComparedFigure::Tally ComparedFigure::tally(const Result& result) const {
  const auto [run, of_step] = find_in(result);
  if (run == nullptr) return {};
  if (metric.samples) return {metric.samples(*run, of_step)};
  if (metric.name == kServerCpu)
    return {{},
            run->server ? run->server->cpu_seconds * 1e3 : 0,
            static_cast<double>(run->traffic.valid_responses)};
  const std::optional<double> value = metric.of(*run, of_step);
  if (!value) return {};
  const double base =
      metric.role == Metric::Role::kErrorRate
          ? static_cast<double>((of_step != nullptr ? of_step->requests : run->requests).due())
      : metric.role == Metric::Role::kFailedRounds
          ? static_cast<double>(run->rounds->completed + run->rounds->failed)
      : metric.unit == Metric::Unit::kCount ? 1
                                            : run->seconds;
  return {{}, *value * base, base};
}

std::optional<double> ComparedFigure::value_of(const Tally& tally) const {
  if (metric.samples) return to_milliseconds(statistic(tally.times, {}, metric.rank));
  return tally.base > 0 ? std::optional(tally.amount / tally.base) : std::nullopt;
}

RegressionLimits::RegressionLimits(std::string_view text) {
  for (const std::string_view item : split(text, ',')) {
    const std::size_t colon = item.rfind(':');
    const double limit = parse_share(trim(item.substr(colon + 1)));
    if (colon == std::string_view::npos) {
      for_main_ = limit;
      continue;
    }
    std::string_view name = item.substr(0, colon);
    // A step's name may hold a slash too, so `covers` also tries it whole.
    const std::size_t metric_at = name.find_last_of(":/") + 1;
    const std::string_view metric = trim(name.substr(metric_at));
    const bool has_step = metric_at > 0 && name[metric_at - 1] == ':';
    const std::string owner(trim(name.substr(0, std::max<std::size_t>(metric_at, 1) - 1)));
    named_.push_back({printable(item), has_step ? "" : owner, has_step ? owner : "",
                      metric == kServerCpu ? server_cpu() : parse_metric(metric), limit});
    require(
        !has_step || named_.back().metric.applies_to_steps,
        fmt::format("'{}': that figure is measured only for the whole run, not for a step", printable(item)));
  }
  require(any(), "it sets no limit; write one like 5% or 5%,p99:20%");
}

std::string_view RegressionLimits::Named::step_in(const std::string& of_group) const {
  const bool names_group = !of_group.empty() && step.starts_with(of_group + "/");
  return std::string_view(step).substr(names_group ? of_group.size() + 1 : 0);
}

bool RegressionLimits::Named::covers(const std::string& of_group, const std::string& of_step) const {
  if (step.empty()) return of_step.empty() && (group.empty() || group == of_group);
  return !of_step.empty() &&
         (step == trim(of_step) || step_in(of_group) == trim(of_step) || step_in(of_group) == kEveryStep);
}

int RegressionLimits::Named::narrowness(const std::string& of_group) const {
  const bool names_group = !group.empty() || step_in(of_group) != step;
  return (step_in(of_group) != kEveryStep ? 2 : 0) + (names_group ? 1 : 0);
}

std::optional<double> RegressionLimits::of(const ComparedFigure& figure) const {
  std::optional<double> limit;
  if (figure.weight == Weight::kMain) limit = figure.is_share() && any() ? kUsualForErrors : for_main_;
  int narrowest = 0;
  for (const Named& named : named_) {
    if (named.metric.name != figure.metric.name || !named.covers(figure.group, figure.step)) continue;
    // As with thresholds, a later limit replaces an earlier one, unless that is narrower: then both hold.
    const int narrowness = named.narrowness(figure.group);
    limit = narrowness < narrowest ? std::min(*limit, named.limit) : named.limit;
    narrowest = std::max(narrowest, narrowness);
  }
  return limit;
}

std::vector<std::string> RegressionLimits::beyond_tallies(const Result& result) const {
  std::vector<std::string> texts;
  for (const Named& named : named_) {
    const auto misses = [&](const Result& run) {
      return run.tallied_steps && run.groups.empty() && named.step_in(run.group) == kEveryStep;
    };
    if (misses(result) || std::ranges::any_of(result.groups, misses)) texts.push_back(named.text);
  }
  return texts;
}

std::vector<std::string> RegressionLimits::steps_in(const std::string& group) const {
  std::vector<std::string> names;
  for (const Named& named : named_) {
    if (!named.step.empty()) names.emplace_back(named.step_in(group));
  }
  return names;
}

std::vector<std::string> RegressionLimits::unused(const std::vector<ComparedFigure>& figures) const {
  std::vector<std::string> texts;
  for (const Named& named : named_) {
    const auto is_for = [&](const ComparedFigure& each) {
      return named.metric.name == each.metric.name && named.covers(each.group, each.step);
    };
    if (std::ranges::none_of(figures, is_for)) texts.push_back(named.text);
  }
  return texts;
}

void RegressionLimits::check_steps(const std::map<std::string, std::vector<std::string>>& steps) const {
  for (const Named& named : named_) {
    require(named.group.empty() || steps.contains(named.group),
            fmt::format("the run has no group '{}'", printable(named.group)));
    bool is_known = named.step.empty();
    std::string all;
    for (const auto& [group, names] : steps) {
      for (const std::string& name : names) {
        is_known = is_known || named.covers(group, name);
        all += fmt::format("{}'{}{}{}'", all.empty() ? "" : ", ", group, group.empty() ? "" : "/", name);
      }
    }
    require(is_known, all.empty() ? fmt::format("'{}' is for a step, but the run has no steps", named.text)
                                  : fmt::format("the run has no step '{}'; its steps are {}",
                                                printable(named.step), printable(all, 500)));
  }
}

void RegressionLimits::add_figures(const Result& result, std::vector<ComparedFigure>& figures) const {
  static const std::vector<Metric> kOfSteps{parse_metric("p50"), parse_metric("mean"), parse_metric("p95"),
                                            parse_metric("error_rate")};
  std::set<std::string> known;
  for (const ComparedFigure& figure : figures) known.insert(figure.name());
  const auto add = [&](const std::string& step, const Metric& metric, Weight weight) {
    ComparedFigure figure{result.group, step, metric, weight};
    if (known.insert(figure.name()).second) figures.push_back(std::move(figure));
  };
  const auto add_named = [&](const std::string& step) {
    for (const Named& named : named_) {
      const bool is_elsewhere =
          named.metric.name == kServerCpu || (named.metric.is_declared && !named.metric.of(result));
      if (named.covers(result.group, step) && !is_elsewhere) add(step, named.metric, Weight::kOther);
    }
  };
  if (result.server && result.group.empty()) add("", server_cpu(), Weight::kOther);
  for (const Result& group : result.groups) add_figures(group, figures);
  if (!result.groups.empty()) return;
  for (const auto& [metric, weight] : metrics_of_run(result)) add("", metric, weight);
  add_named("");
  for (const Step& step : result.steps) {
    for (const Metric& metric : kOfSteps) add(step.name, metric, Weight::kOther);
    add_named(step.name);
  }
}

}  // namespace hello::stats
