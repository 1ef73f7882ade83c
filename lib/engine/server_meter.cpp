#include "engine/server_meter.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello::load {
namespace {

std::optional<double> sum_of(std::string_view page, std::string_view name) {
  std::optional<double> sum;
  for (std::string_view line : split(page, '\n')) {
    if (line.substr(0, line.find_first_of("{ \t")) != name) continue;
    line.remove_prefix(name.size());
    line = trim(line.substr(line.rfind('}') + 1));
    const auto value = to_double(line.substr(0, line.find_first_of(" \t")));
    if (value && *value >= 0 && *value < 1e18) sum = sum.value_or(0) + *value;
  }
  return sum;
}

}  // namespace

std::optional<ProcessUsage> parse_process_metrics(std::string_view page) {
  const auto cpu = sum_of(page, "process_cpu_seconds_total");
  const auto memory = sum_of(page, "process_resident_memory_bytes");
  if (!cpu || !memory) return std::nullopt;
  return ProcessUsage{*cpu, static_cast<std::uint64_t>(std::min(*memory, 1e18))};
}

ServerMeter::ServerMeter(const RunSettings& settings, const net::EventLoop& clock)
    : clock_(clock), pid_(settings.server_pid) {
  try {
    if (settings.server_metrics) {
      const http::Url& url = settings.server_metrics->url;
      request_ = {.target = url.target, .headers = settings.server_metrics_headers};
      request_.headers.add("Host", url.authority());
      fetcher_ = std::make_unique<http::Fetcher>(http::Target(*settings.server_metrics));
    }
    if (!is_idle()) read();
  } catch (const StartError& error) {
    throw StartError(fmt::format("{}: {}", pid_ ? "--server_pid" : "--server_metrics", error.what()));
  }
}

ProcessUsage ServerMeter::read() {
  if (pid_) {
    if (const auto usage = process_tree_usage(*pid_)) return *usage;
    throw StartError(fmt::format("there is no process {}", *pid_));
  }
  const http::FetchedResponse response = fetcher_->fetch(request_);
  if (response.status != 200) throw StartError(fmt::format("the page has status {}", response.status));
  if (const auto usage = parse_process_metrics(response.body)) return *usage;
  throw StartError("the page lacks process_cpu_seconds_total or process_resident_memory_bytes");
}

std::optional<double> ServerMeter::try_read_cpu() {
  if (is_idle()) return std::nullopt;
  try {
    const ProcessUsage usage = read();
    peak_memory_ = std::max({peak_memory_, usage.resident_bytes, usage.peak_resident_bytes});
    cpu_seconds.add(clock_.now(), usage.cpu_seconds);
    memory_bytes.add(clock_.now(), static_cast<double>(usage.resident_bytes));
    return usage.cpu_seconds;
  } catch (const StartError&) {
    return std::nullopt;
  }
}

void ServerMeter::begin_window() {
  cpu_at_start_ = try_read_cpu();
}

void ServerMeter::sample() {
  try_read_cpu();
}

void ServerMeter::end_window() {
  cpu_at_end_ = try_read_cpu();
}

std::optional<stats::Usage> ServerMeter::usage() const {
  if (!cpu_at_start_ || !cpu_at_end_ || *cpu_at_end_ < *cpu_at_start_) return std::nullopt;
  return stats::Usage{*cpu_at_end_ - *cpu_at_start_, peak_memory_};
}

}  // namespace hello::load
