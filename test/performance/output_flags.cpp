#include <fmt/format.h>

#include "commands.hpp"

#include "cli/flag_values.hpp"
#include "generator/plan.hpp"

namespace hello::performance {
namespace {

constexpr unsigned kOfThisRun = Option::kLoad | Option::kPerProcess;
constexpr TextFlag kMetricsPort{{"metrics_port",
                                 "Serve the live figures to Prometheus on this port. 0 picks a free one, and "
                                 "9464+{rank} gives each shard its own.",
                                 "", kOfThisRun}};
constexpr TextFlag kMetricsAddress{
    {"metrics_address", "Address of that port. 0.0.0.0 admits other hosts.", "127.0.0.1", kOfThisRun}};

constexpr TextFlag kRequestLog{
    {"request_log", "File or pipe, but not -, for a line of JSON for each request.", "", kOfThisRun}};
constexpr Flag<parse_duration> kRequestLogOver{
    {"request_log_over", "Log only the requests that take longer than this, or that fail.", "", kOfThisRun}};

std::string with_rank(std::string path, unsigned rank) {
  constexpr std::string_view kRank = "{rank}";
  for (std::size_t at = 0; (at = path.find(kRank)) != std::string::npos;)
    path.replace(at, kRank.size(), std::to_string(rank));
  return path;
}

}  // namespace

FlagGroup output_flag_group() {
  FlagGroup group{"Results", {load::kThreshold, kTitle}};
  for (const std::string_view name : report::output_formats())
    group.flags.push_back({name, report::output_help(name), "", kOfThisRun});
  return group;
}

report::Outputs read_outputs(const CommandLine& command_line, unsigned rank) {
  report::Outputs outputs;
  for (const std::string_view format : report::output_formats()) {
    if (command_line.given(format)) outputs[format] = with_rank(command_line.values(format).back(), rank);
  }
  report::check_outputs(outputs);
  return outputs;
}

std::vector<Option> request_log_flags() {
  return {kRequestLog, kRequestLogOver};
}

std::unique_ptr<load::RequestLog> open_request_log(const CommandLine& command_line, unsigned rank) {
  if (!command_line.given(kRequestLog)) {
    if (command_line.given(kRequestLogOver)) throw UsageError("--request_log_over needs --request_log");
    return nullptr;
  }
  const std::string path = with_rank(command_line[kRequestLog], rank);
  return for_flag(kRequestLog.name, [&] {
    for (const auto& [format, other] : read_outputs(command_line, rank)) {
      if (report::destination(other) == report::destination(path) && path != "/dev/null")
        throw UsageError(fmt::format("--{} writes to the same file; give each its own", format));
    }
    return std::make_unique<load::RequestLog>(path, command_line.find(kRequestLogOver));
  });
}

FlagGroup metrics_flag_group() {
  return {"Live figures", {kMetricsPort, kMetricsAddress}};
}

std::optional<live::MetricsAddress> read_metrics_address(const CommandLine& command_line, unsigned rank) {
  if (!command_line.given(kMetricsPort)) {
    if (command_line.given(kMetricsAddress)) throw UsageError("--metrics_address needs --metrics_port");
    return std::nullopt;
  }
  const std::string host = command_line[kMetricsAddress];
  if (std::ranges::count(host, ':') == 1)
    throw UsageError("--metrics_address takes a name or an address alone; give the port with --metrics_port");
  const auto parse_port = [rank](std::string_view text) {
    constexpr std::string_view kPlusRank = "+{rank}";
    if (!text.ends_with(kPlusRank)) return count_between(0, UINT16_MAX)(text);
    text.remove_suffix(kPlusRank.size());
    return count_between(1, UINT16_MAX - std::min<unsigned>(rank, UINT16_MAX))(text) + rank;
  };
  const std::uint64_t port =
      for_flag(kMetricsPort.name, [&] { return parse_port(command_line[kMetricsPort]); });
  return live::MetricsAddress{host, static_cast<std::uint16_t>(port)};
}

}  // namespace hello::performance
