#include "generator/workload_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>

#include "workloads/common/request_flags.hpp"

namespace hello::load {

// Each is defined in its folder of workloads/.
WorkloadKind echo_workload();
WorkloadKind ack_workload();
WorkloadKind request_workload();
WorkloadKind publish_workload();
WorkloadKind events_workload();
WorkloadKind chat_workload();
WorkloadKind grpc_workload();
WorkloadKind websocket_workload();
WorkloadKind targets_workload();
WorkloadKind replay_workload();
namespace scenario {
WorkloadKind scenario_workload();
}
namespace script {
WorkloadKind script_workload();
}

namespace {

constexpr Option kWorkload{.name = "workload"};

bool takes(const WorkloadKind& kind, const Option& flag) {
  return std::ranges::count(kind.options, flag.name, &Option::name) > 0;
}

/// How one asks for it.
std::string flag_for(const WorkloadKind& kind) {
  return kind.needs_file ? fmt::format("--{}", kind.chosen_by.front().name)
                         : fmt::format("--workload={}", kind.name);
}

std::string either_of(const std::vector<std::string>& choices) {
  if (choices.size() == 1) return choices.front();
  return fmt::format("{} or {}", fmt::join(choices.begin(), choices.end() - 1, ", "), choices.back());
}

std::vector<std::string_view> names_in(const WorkloadTable& table) {
  std::vector<std::string_view> names;
  for (const WorkloadKind& kind : table) {
    if (!kind.needs_file) names.push_back(kind.name);
  }
  return names;
}

std::string_view name_of_choice(const WorkloadTable& table, const Planning& planning) {
  const CommandLine& arguments = planning.arguments;
  if (arguments.given(kWorkload)) {
    const std::vector<std::string_view> names = names_in(table);
    return names[for_flag(kWorkload.name,
                          [&] { return parse_choice(arguments.values(kWorkload).back(), names); })];
  }
  for (const WorkloadKind& kind : table) {
    if (std::ranges::any_of(kind.chosen_by, [&](const Option& flag) { return arguments.given(flag); }))
      return kind.name;
  }
  if (planning.basis.url.websocket) return "websocket";
  return planning.named >= Planning::Named::kUrl && !arguments.given(kPayloadSize) ? "request" : "echo";
}

}  // namespace

WorkloadTable workload_table() {
  return {scenario::scenario_workload(),
          targets_workload(),
          replay_workload(),
          script::script_workload(),
          echo_workload(),
          ack_workload(),
          request_workload(),
          publish_workload(),
          events_workload(),
          chat_workload(),
          grpc_workload(),
          websocket_workload()};
}

std::vector<FlagGroup> workload_flags(const WorkloadTable& table) {
  const std::vector<std::string_view> names = names_in(table);
  const auto help = std::make_shared<const std::string>(
      either_of({names.begin(), names.end()}) +
      ". Default: echo; websocket for ws://; request for another URL without --payload_size.");
  std::vector<FlagGroup> groups{{"Requests and checks", {{kWorkload.name, *help}}, help}};
  for (const WorkloadKind& kind : table) {
    FlagGroup own{"With " + flag_for(kind)};
    for (const Option& flag : kind.options) {
      const auto takers =
          std::ranges::count_if(table, [&](const WorkloadKind& each) { return takes(each, flag); });
      (takers > 1 || kind.needs_file ? groups.front() : own).flags.push_back(flag);
    }
    groups.push_back(std::move(own));
  }
  return groups;
}

const WorkloadKind& choose_workload(const WorkloadTable& table, const Planning& planning) {
  const WorkloadKind& chosen =
      *std::ranges::find(table, name_of_choice(table, planning), &WorkloadKind::name);
  for (const CommandLine::Setting& setting : planning.arguments.settings()) {
    const Option flag{setting.name};
    std::vector<std::string> takers;
    for (const WorkloadKind& kind : table) {
      if (takes(kind, flag)) takers.push_back(flag_for(kind));
    }
    if (takers.empty() || takes(chosen, flag)) continue;
    const std::string given = "--" + setting.name;
    throw UsageError(
        fmt::format("{} does not go with {}; {}", given, flag_for(chosen),
                    takers.front() == given ? "give one of them" : "it is for " + either_of(takers)));
  }
  return chosen;
}

}  // namespace hello::load
