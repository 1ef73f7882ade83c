#include "engine/workload.hpp"

#include "base/text.hpp"
#include "cli/flag_values.hpp"
#include "workloads/scenario/scenario.hpp"
#include "workloads/script/script.hpp"
#include "workloads/targets/target_list.hpp"

namespace hello::load {

struct WorkloadKind {
  std::string_view name;
  std::unique_ptr<Workload> (*make)(const WorkloadSettings&, const http::Target&);
};

// The row for the function `make_NAME_workload`, which `workloads/NAME.cpp` defines. The row declares it too.
// That finds the function only from the namespace that it is in, so the table is not in an unnamed one.
#define WORKLOAD(name)                                                                                       \
  WorkloadKind {                                                                                             \
    #name, [](const WorkloadSettings& settings, const http::Target& target) {                                \
      extern std::unique_ptr<Workload> make_##name##_workload(const WorkloadSettings&, const http::Target&); \
      return make_##name##_workload(settings, target);                                                       \
    }                                                                                                        \
  }

constexpr WorkloadKind kWorkloads[] = {
    WORKLOAD(echo),   WORKLOAD(ack),  WORKLOAD(request), WORKLOAD(publish),
    WORKLOAD(events), WORKLOAD(chat), WORKLOAD(grpc),    WORKLOAD(websocket),
};

std::vector<std::string_view> workload_names() {
  std::vector<std::string_view> names;
  for (const WorkloadKind& kind : kWorkloads) names.push_back(kind.name);
  return names;
}

std::string parse_workload(std::string_view text) {
  return std::string(text.empty() ? "" : kWorkloads[parse_choice(text, workload_names())].name);
}

std::unique_ptr<Workload> make_workload(const WorkloadSettings& settings, const http::Target& target) {
  if (settings.script) return script::make_script_workload(settings, target);
  if (settings.targets) return make_targets_workload(settings, target);
  if (!settings.scenario_file.empty()) return scenario::make_scenario_workload(settings, target);
  const std::size_t row = for_flag("workload", [&] { return parse_choice(settings.name, workload_names()); });
  return kWorkloads[row].make(settings, target);
}

http::ClientRequest base_request(const WorkloadSettings& settings, const http::Url& url,
                                 std::string_view method, std::string_view content_type) {
  http::ClientRequest request{settings.method.empty() ? std::string(method) : settings.method, url.target};
  request.framing = settings.framing;
  const http::Headers& given = settings.headers;
  request.headers.add("Host", given.find("Host").value_or(url.authority()));
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (!iequals(given[i].name, "Host")) request.headers.add(given[i].name, given[i].value);
  }
  if (!content_type.empty() && !given.find("Content-Type")) request.headers.add("Content-Type", content_type);
  return request;
}

}  // namespace hello::load
