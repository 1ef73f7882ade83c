#pragma once

#include "results/result.hpp"

namespace hello::stats {

/// A healthy closed-loop run of 2,000 B echoes on 10 connections, with `counts[i]` responses in second `i`.
inline Result sample_result(const std::vector<std::uint64_t>& counts = {1000, 1000, 1000},
                            Duration latency = std::chrono::milliseconds(10)) {
  Result result;
  result.config = {{"url", "http://localhost:1/"}, {"workload", "echo"}, {"num_connections", 10}};
  result.body_checked = true;
  result.started_at = *parse_rfc3339("2024-02-01T12:00:00Z");
  for (const std::uint64_t count : counts) {
    Result part;
    part.requests.valid = part.statuses[200] = count;
    part.traffic = {count, count * 2000, count * 2000, count * 2100, count * 2150};
    part.latency.record(latency, count);
    part.intervals.push_back({.start = result.seconds++,
                              .valid = count,
                              .payload_sent = count * 2000,
                              .payload_received = count * 2000,
                              .latency = PackedHistogram(part.latency)});
    add_counts(result, part);
  }
  result.connections = {.asked = 10, .opened = 10, .protocol = "HTTP/1.1"};
  result.generator = {0.5, 8 << 20};
  result.busiest_thread = 0.2;
  return result;
}

/// The same run, with its requests shared equally among steps.
inline Result sample_scenario(const std::vector<std::string>& step_names) {
  Result result = sample_result();
  for (const std::string& name : step_names) {
    Step& step = result.steps.emplace_back(Step{name, {.valid = result.requests.valid / step_names.size()}});
    step.latency.record(std::chrono::milliseconds(10), step.requests.valid);
  }
  return result;
}

}  // namespace hello::stats
