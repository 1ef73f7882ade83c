#pragma once

#include <memory>
#include <optional>

#include "base/process.hpp"
#include "engine/readings.hpp"
#include "engine/settings.hpp"
#include "http/client/fetch.hpp"
#include "results/result.hpp"

namespace hello::load {

/// Reads `process_cpu_seconds_total` and `process_resident_memory_bytes` from a Prometheus page, adding up
/// their samples. Empty unless both are there.
std::optional<ProcessUsage> parse_process_metrics(std::string_view page);

/// Watches the server's CPU and memory, in a local process tree or on a metrics page.
class ServerMeter {
 public:
  /// Takes a first reading, and throws a StartError if it cannot. Idle if the settings name no source.
  ServerMeter(const RunSettings& settings, const net::EventLoop& clock);

  void begin_window();

  void sample();
  void end_window();

  /// Empty if it is idle, or missed either end of the window.
  std::optional<stats::Usage> usage() const;
  bool is_idle() const { return !pid_ && !fetcher_; }

  Readings cpu_seconds;
  Readings memory_bytes;

 private:
  ProcessUsage read();
  std::optional<double> try_read_cpu();

  const net::EventLoop& clock_;
  std::optional<pid_t> pid_;
  std::unique_ptr<http::Fetcher> fetcher_;
  http::ClientRequest request_;
  std::optional<double> cpu_at_start_;
  std::optional<double> cpu_at_end_;
  std::uint64_t peak_memory_ = 0;
};

}  // namespace hello::load
