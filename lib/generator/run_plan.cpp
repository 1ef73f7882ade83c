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
std::optional<double> most_requests(const RunSettings& run, const LoadSettings& load) {
  std::optional<double> due;
  if (load.request_rate() != nullptr && run.duration && load.arrival == Arrival::kUniform)
    due = load.request_rate()->arrivals_by(to_seconds(*run.duration)) + 1;
  if (load.count) due = std::min(due.value_or(1e18), static_cast<double>(*load.count));
  // Those that are left over from a warm-up may count too.
  return due ? std::optional(*due + static_cast<double>(load.connections * load.in_flight)) : std::nullopt;
}

}  // namespace

stats::Result PreparedPlan::run(const Load& load, RunHooks hooks) const {
  Workload& workload = *plan_.workload;
  LoadSettings settings = load.load;
  workload.begin_run(settings);
  std::string lost_cause;
  if (plan_.fails_fast) {
    hooks.on_progress = [&, show = hooks.on_progress](std::size_t group, const stats::Progress& progress) {
      lost_cause = why_it_cannot_pass(progress, plan_.thresholds, most_requests(load.run, settings));
      return (!show || show(group, progress)) && lost_cause.empty();
    };
  }
  const Group group{settings, target_, workload};
  stats::Result result = std::move(load::run(load.run, {&group, 1}, hooks).front());
  result.config = load.config;

  for (const auto& [name, value] : workload.traits.settings) result.config[name] = value;
  if (!lost_cause.empty() && !result.complete)
    result.findings.push_back({"failed_fast", lost_cause, stats::Finding::Effect::kCutsShort});
  workload.end_run(result);
  add_proxy_warning(plan_.client, result);
  stats::add_statistical_warnings(result);
  return result;
}

}  // namespace hello::load
