#include "report/sweep.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "judge/verdict.hpp"
#include "report/run_parts.hpp"
#include "report/wording.hpp"
#include "results/settings.hpp"

namespace hello::report {
namespace {

using stats::Result;
using Value = std::pair<std::string_view, std::optional<double>>;

constexpr std::size_t kMostSettings = 100;

std::optional<double> ratio(std::optional<double> amount, std::optional<double> per) {
  return amount && per && *per > 1e-9 ? std::optional(*amount / *per) : std::nullopt;
}

std::vector<Value> common_figures(const Result& result) {
  const auto number = [](std::uint64_t count) { return std::optional(static_cast<double>(count)); };
  const auto metric = [&](const char* name) { return stats::parse_metric(name).of(result); };
  const auto only_if = [](bool known, double value) { return known ? std::optional(value) : std::nullopt; };
  const stats::Traffic& traffic = result.traffic;
  const auto responses = number(traffic.valid_responses);
  const stats::Link link = result.link.value_or(stats::Link());
  const stats::Usage server = result.server.value_or(stats::Usage());
  const bool shaped = result.link.has_value();
  const bool watched = result.server.has_value();
  return {
      {"request_rate", result.request_rate()},
      {"link_mbps", only_if(shaped, link.sent_mbps)},
      {"link_received_mbps", only_if(shaped, link.received_mbps)},
      {"link_capacity_mbps", only_if(shaped, link.capacity_mbps())},
      {"link_utilisation", ratio(link.sent_mbps, link.capacity_mbps())},
      {"link_received_utilisation", ratio(link.received_mbps, link.capacity_mbps())},
      {"payload_sent_mbps", result.mbps(traffic.payload_sent)},
      {"payload_received_mbps", result.mbps(traffic.payload_received)},
      {"socket_sent_mbps", result.mbps(traffic.socket_sent)},
      {"socket_received_mbps", result.mbps(traffic.socket_received)},
      {"mean_ms", metric("mean")},
      {"p50_ms", metric("p50")},
      {"p90_ms", metric("p90")},
      {"p95_ms", metric("p95")},
      {"p99_ms", metric("p99")},
      {"max_ms", metric("max")},
      {"all_latency_p99_ms", with_failed_requests(stats::parse_metric("p99")).of(result)},
      {"first_byte_p99_ms", metric("first_byte.p99")},
      {"error_rate", result.error_rate()},
      {"failed_rounds", metric("failed_rounds")},
      {"valid", number(result.requests.valid)},
      {"not_valid", number(result.requests.not_valid())},
      {"resent", number(result.requests.resent)},
      {"seconds", result.seconds},
      {"outage_seconds", result.outage_seconds},
      {"payload_sent_per_request", ratio(number(traffic.payload_sent), responses)},
      {"payload_received_per_request", ratio(number(traffic.payload_received), responses)},
      {"server_cores", ratio(only_if(watched, server.cpu_seconds), result.seconds)},
      {"server_cpu_us_per_request", ratio(only_if(watched, server.cpu_seconds * 1e6), responses)},
      {"server_memory_mib", only_if(watched, static_cast<double>(server.peak_memory_bytes) / 0x1p20)},
      {"generator_cores", ratio(result.generator.cpu_seconds, result.seconds)},
  };
}

SweepFigure sweep_figure(const stats::Figure& figure, const stats::Metric& metric) {
  std::string name = metric.name;
  std::ranges::replace(name, '.', '_');
  if (!metric.percent) {
    const std::string unit = figure.rate_name.empty() ? figure.name : figure.name + "/s";
    return {name, unit, figure.label, unit};
  }
  const std::string title = fmt::format("{} p{}", figure.label, *metric.percent);
  return {name + "_ms", to_lower(title) + " ms", title, "time (ms)",
          /*is_main=*/metric.percent > 50 && !figure.is_servers_own()};
}

}  // namespace

std::string SweepRun::label() const {
  const std::string values = varied.empty() ? "the run" : varied_text(varied);
  return repeat == 1 ? values : fmt::format("{} (repeat {})", values, repeat);
}

bool Sweep::passed() const {
  return std::ranges::all_of(runs,
                             [](const SweepRun& run) { return run.status == SweepRun::Status::kPassed; });
}

std::optional<stats::Spread> Cell::spread(std::string_view figure) const {
  std::vector<double> values;
  for (const SweepRun* run : runs) {
    if (const auto found = run->figures.find(figure); found != run->figures.end())
      values.push_back(found->second);
  }
  return stats::spread_of(values);
}

std::vector<Cell> cells_of(const Sweep& sweep) {
  std::vector<Cell> cells;
  std::map<stats::Varied, std::size_t> places;
  for (const SweepRun& run : sweep.runs) {
    const auto [place, is_new] = places.emplace(run.varied, cells.size());
    (is_new ? cells.emplace_back() : cells[place->second]).runs.push_back(&run);
  }
  return cells;
}

std::vector<SweepFigure> Sweep::declared_figures() const {
  std::vector<SweepFigure> all;
  for (const SweepRun& run : runs) {
    for (const SweepFigure& figure : run.declared) {
      if (std::ranges::count(all, figure.name, &SweepFigure::name) == 0) all.push_back(figure);
    }
  }
  return all;
}

std::vector<std::string> Sweep::figure_names() const {
  std::vector<std::string> names;
  for (const auto& [name, value] : common_figures({})) names.emplace_back(name);
  std::ranges::transform(declared_figures(), std::back_inserter(names), &SweepFigure::name);
  return names;
}

SweepRun summarize_run(const Result& result, std::string file) {
  const stats::StudyPlace place = result.study.value_or(stats::StudyPlace());
  const stats::Verdict verdict = judge(result, thresholds_of(result));
  SweepRun run{.varied = place.varied,
               .repeat = place.repeat,
               .file = std::move(file),
               .status = verdict.passed ? SweepRun::Status::kPassed : SweepRun::Status::kFailed,
               .failure = verdict.passed ? "" : verdict.summary(),
               .bottleneck = place.bottleneck,
               .findings = result.findings};
  if (const auto causes = failures_by_count(result); !verdict.passed && !causes.empty()) {
    const auto& [cause, first] = causes.front();
    const std::string request = failure_place(first);
    run.failure +=
        fmt::format("; most often {}: {}{}", cause, first.got, request.empty() ? "" : " (" + request + ")");
  }
  for (const auto& [name, value] : common_figures(result)) {
    if (value) run.figures.emplace(name, *value);
  }
  for (const stats::Figure& figure : result.figures) {
    for (const stats::Metric& metric : main_metrics(figure)) {
      const SweepFigure& column = run.declared.emplace_back(sweep_figure(figure, metric));
      if (const auto value = metric.of(result)) run.figures.emplace(column.name, *value);
    }
  }
  return run;
}

void SweepBuilder::add(const Result& result, std::string file) {
  if (sweep_.runs.empty()) {
    sweep_.date = date_text(result.started_at);
    first_config_ = result.config;
  }
  sweep_.runs.push_back(summarize_run(result, std::move(file)));
  one_study_ =
      one_study_ && result.study && names_of(result.study->varied) == names_of(sweep_.runs[0].varied);
  stats::Varied& differences = differences_.emplace_back();
  for (const auto& difference : stats::differing_settings(first_config_, result.config)) {
    if (differing_.size() < kMostSettings) differing_.insert(difference.name);
    if (differing_.contains(difference.name))
      differences.emplace_back(difference.name, stats::config_text(result.config, difference.name));
  }
}

std::string SweepBuilder::setting(std::size_t run, const std::string& name) const {
  const auto own = std::ranges::find(differences_[run], name, &stats::Varied::value_type::first);
  return own != differences_[run].end() ? own->second : stats::config_text(first_config_, name);
}

/// Whether two runs that agree in all of `others` differ in the setting `name`.
bool SweepBuilder::tells_runs_apart(const std::string& name, const std::set<std::string>& others) const {
  std::map<std::string, std::string> seen;
  for (std::size_t run = 0; run < differences_.size(); ++run) {
    std::string key;
    for (const std::string& other : others) key += setting(run, other) + '\n';
    if (seen.emplace(key, setting(run, name)).first->second != setting(run, name)) return true;
  }
  return false;
}

void SweepBuilder::vary_by_settings() {
  // A digest is worth a column only if it tells apart runs that the other settings do not.
  for (const char* digest : {"content_digest", "hidden_digest"}) {
    if (differing_.erase(digest) > 0 && tells_runs_apart(digest, differing_)) differing_.insert(digest);
  }
  std::map<stats::Varied, std::uint32_t> repeats;
  for (std::size_t i = 0; i < sweep_.runs.size(); ++i) {
    SweepRun& run = sweep_.runs[i];
    run.varied.clear();
    for (const std::string& name : differing_) run.varied.emplace_back(name, setting(i, name));
    run.repeat = ++repeats[run.varied];
  }
}

Sweep SweepBuilder::finish() && {
  if (!one_study_) vary_by_settings();
  const std::vector<std::string> names = names_of(sweep_.runs.front().varied);
  for (SweepRun& run : without_result_) {
    // Beside the runs of another study, its settings are not known.
    if (names_of(run.varied) != names) {
      run.varied.clear();
      for (const std::string& name : names) run.varied.emplace_back(name, "n/a");
    }
    sweep_.runs.push_back(std::move(run));
  }
  return std::move(sweep_);
}

}  // namespace hello::report
