// A run that takes its requests from a `--targets` file.

#include <fmt/format.h>

#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "generator/plan/parts.hpp"
#include "workloads/targets/target_list.hpp"

namespace hello::load {
namespace {

constexpr std::size_t kLargestTargetsFile = 512 * kMiB;

/// Adds what the targets send. The file's layout and comments do not count, nor which server it names.
void digest_targets(const TargetList& list, InputDigest& digest) {
  std::string requests;
  for (const TargetList::Target& target : list.targets()) {
    requests.append(target.head->method).append(" ").append(target.path).append("\n");
    requests.append(target.head->headers.lines());
    if (target.body != nullptr) requests.append(std::to_string(target.body->size())).append("\n");
  }
  digest.add("targets", requests);
  std::string bodies;
  for (const std::string& body : list.bodies()) bodies.append(body).append("\n");
  digest.add("bodies", bodies);
}

void check_origins(const TargetList& list, const http::Url& url, const std::string& file) {
  const auto is_url = [&](const http::Url& origin) { return same_origin(origin, url); };
  const auto is_path = [](const TargetList::Target& target) { return !target.head->origin; };
  // The user may have meant to send the list to another server than the one that it names.
  if (std::ranges::none_of(list.origins(), is_url) && std::ranges::none_of(list.targets(), is_path)) {
    throw UsageError(fmt::format(
        "the command line names {}, but the targets in {} are on {}; name no server, or write paths in the "
        "file",
        printable(url.authority()), printable(file), printable(origin_text(list.origins().front()))));
  }
}

}  // namespace

void read_targets_file(const Options& options, Plan& plan) {
  if (!options.targets) return;
  const std::string& path = *options.targets;
  require(!path.empty(), "--targets: name a file");
  const auto forbid = [](std::string_view flag, const auto& option) {
    forbid_together(option.has_value(), "targets", flag, "the file says what to send");
  };
  forbid("scenario", options.scenario);
  forbid("script", options.script);
  forbid("workload", options.workload);
  forbid("payload_size", options.payload_size);
  plan.workload.targets =
      for_flag("targets", [&] { return read_targets(read_text_file(path, kLargestTargetsFile), path); });
}

std::optional<http::Url> origin_from_targets(const Options& options, const Plan& plan) {
  const TargetList* list = plan.workload.targets.get();
  if (list == nullptr || list->origins().empty() || options.url || options.target_host || options.target_port)
    return std::nullopt;
  const http::Url& origin = list->origins().front();
  require(options.tls.value_or(origin.tls) == origin.tls,
          "--tls and the targets contradict each other: their scheme already says whether to use TLS");
  return origin;
}

void plan_targets(const Options& options, Plan& plan, InputDigest& digest) {
  if (!options.targets) return;
  const std::string& path = *options.targets;
  const TargetList& list = *plan.workload.targets;
  for_flag("targets", [&] { check_origins(list, plan.client.url, path); });
  plan.config["workload"] = plan.workload.name = "targets";
  plan.config["targets"] = printable(path.substr(path.rfind('/') + 1));
  digest_targets(list, digest);
}

void check_target_steps(const Plan& plan) {
  if (!plan.workload.targets) return;
  std::set<std::string> unknown(plan.run.limited_steps.begin(), plan.run.limited_steps.end());
  unknown.erase(std::string(stats::kEveryStep));
  const auto& targets = plan.workload.targets->targets();
  for (auto target = targets.begin(); target != targets.end() && !unknown.empty(); ++target)
    unknown.erase(target_step_name(plan.workload, *target));
  if (unknown.empty()) return;
  throw UsageError(fmt::format("--threshold: no target is named '{}'; the first is named '{}'",
                               printable(*unknown.begin()),
                               printable(target_step_name(plan.workload, targets.front()))));
}

}  // namespace hello::load
