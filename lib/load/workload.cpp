#include "load/workload.hpp"

#include "base/flag_values.hpp"
#include "base/text.hpp"
#include "load/workloads/scenario/scenario.hpp"
#include "load/workloads/workloads.hpp"

namespace hello::load {
namespace {

struct WorkloadKind {
  std::string_view name;
  std::unique_ptr<Workload> (*make)(const WorkloadSettings&, const http::Target&);
};

constexpr WorkloadKind kWorkloads[] = {
    {"echo", make_echo_workload},
    {"ack", make_ack_workload},
    {"request", make_request_workload},
    {"publish", make_publish_workload},
};

}  // namespace

std::unique_ptr<Workload> make_workload(const WorkloadSettings& settings, const http::Target& target) {
  if (!settings.scenario_file.empty()) return scenario::make_scenario_workload(settings, target);
  std::vector<std::string_view> names;
  for (const WorkloadKind& kind : kWorkloads) names.push_back(kind.name);
  return kWorkloads[for_flag("workload", [&] { return parse_choice(settings.name, names); })].make(settings,
                                                                                                   target);
}

http::ClientRequest base_request(const WorkloadSettings& settings, const http::Url& url,
                                 std::string_view method, std::string_view content_type) {
  http::ClientRequest request{settings.method.empty() ? std::string(method) : settings.method, url.target};
  const http::Headers& given = settings.headers;
  request.headers.add("Host", given.find("Host").value_or(url.authority()));
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (!iequals(given[i].name, "Host")) request.headers.add(given[i].name, given[i].value);
  }
  if (!content_type.empty() && !given.find("Content-Type")) request.headers.add("Content-Type", content_type);
  return request;
}

}  // namespace hello::load
