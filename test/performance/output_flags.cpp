#include "output_flags.hpp"

#include <gflags/gflags.h>

#include "cli/flag_warnings.hpp"
#include "generator/plan.hpp"
#include "run_flags.hpp"

DEFINE_string(
    threshold, "",
    "Limits that set the exit status, like p99<20ms,error_rate<0.1%,request_rate>5000. STEP:p95<1s is "
    "for one step of a scenario, and *:p95<1s for each.");
DEFINE_string(metrics_port, "",
              "Serve the live figures to Prometheus on this port. 0 picks a free one, and 9464+{rank} gives "
              "each shard its own.");
DEFINE_string(metrics_address, "127.0.0.1", "Address of that port. 0.0.0.0 admits other hosts.");

namespace hello::performance {
namespace {

/// The flag that names the file of one format.
struct OutputFlag {
  explicit OutputFlag(const char* name) {
    const gflags::FlagRegisterer registered(name, report::output_help(name), __FILE__, &path, &default_path);
  }

  std::string path;
  std::string default_path;
};

/// Not const, since gflags writes to them.
std::map<std::string_view, OutputFlag> output_flags = [] {
  std::map<std::string_view, OutputFlag> flags;
  for (const std::string_view name : report::output_formats()) flags.try_emplace(name, name.data());
  return flags;
}();

}  // namespace

FlagGroup output_flag_group() {
  FlagGroup group{"Results", report::output_formats()};
  group.flags.insert(group.flags.begin(), "threshold");
  return group;
}

report::Outputs read_outputs(unsigned rank) {
  constexpr std::string_view kRank = "{rank}";
  report::Outputs outputs;
  for (const auto& [format, flag] : output_flags) {
    std::string path = flag.path;
    for (std::size_t at = 0; (at = path.find(kRank)) != std::string::npos;)
      path.replace(at, kRank.size(), std::to_string(rank));
    if (!path.empty()) outputs[format] = path;
  }
  report::check_outputs(outputs);
  return outputs;
}

std::vector<stats::Threshold> read_thresholds(const CommandLine& command_line) {
  const std::string text = load::joined_thresholds(threshold_lists(command_line));
  auto thresholds = for_flag("threshold", [&] { return stats::parse_thresholds(text); });
  if (const auto warning = load::unit_warning(thresholds)) print_warning(warning->message);
  return thresholds;
}

FlagGroup metrics_flag_group() {
  return {"Live figures", {"metrics_port", "metrics_address"}};
}

std::optional<live::MetricsAddress> read_metrics_address(const CommandLine& command_line, unsigned rank) {
  if (!command_line.given("metrics_port")) {
    if (command_line.given("metrics_address")) throw UsageError("--metrics_address needs --metrics_port");
    return std::nullopt;
  }
  const std::string& host = FLAGS_metrics_address;
  if (host.empty() || std::ranges::count(host, ':') == 1)
    throw UsageError("--metrics_address takes a name or an address alone; give the port with --metrics_port");
  const auto parse_port = [rank](std::string_view text) {
    constexpr std::string_view kPlusRank = "+{rank}";
    if (!text.ends_with(kPlusRank)) return count_between(0, UINT16_MAX)(text);
    text.remove_suffix(kPlusRank.size());
    return count_between(1, UINT16_MAX - std::min<unsigned>(rank, UINT16_MAX))(text) + rank;
  };
  return live::MetricsAddress{host, static_cast<std::uint16_t>(PARSE_FLAG(metrics_port, parse_port))};
}

}  // namespace hello::performance
