#include "study/bottleneck.hpp"

#include <algorithm>

#include "judge/warnings.hpp"

namespace hello::study {
namespace {

using namespace std::chrono_literals;

constexpr double kFullLink = 0.95;

/// Two processes that take turns wait for each other a little, so neither reaches 100%.
constexpr double kBusy = 0.8;

/// On a machine with other work, a process can have a queue while it gets only part of a core.
constexpr double kBusyIfQueueing = 0.4;

/// The share of the CPU time open to the server that it used.
double server_load(const stats::Result& result, const ServerRoom& room) {
  if (!result.server) return 0;
  double cores = std::min(room.threads.value_or(1), static_cast<double>(result.connections.asked));
  if (room.shared_cores)
    cores = std::min(cores, *room.shared_cores - result.generator.cpu_seconds / result.seconds);
  return std::min(1.0, result.server->cpu_seconds / result.seconds / std::max(cores, 0.1));
}

/// Requests that take much longer than the quickest of their step have waited in a queue.
bool is_queueing(const stats::Result& result) {
  const stats::Histogram& time = result.open_loop ? result.service_time : result.latency;
  if (time.count() == 0 || result.connections.asked < 2) return false;
  double unqueued = to_seconds(*time.min());
  for (const stats::Step& step : result.steps) {
    if (step.latency.count() == 0) continue;
    const double share = static_cast<double>(step.latency.count()) / static_cast<double>(time.count());
    unqueued += share * to_seconds(*step.latency.min() - *time.min());
  }
  return to_seconds(*time.mean() - 200us) > 1.5 * unqueued;
}

}  // namespace

std::string find_bottleneck(const stats::Result& result, const ServerRoom& room) {
  const bool has_traffic = result.traffic.valid_responses != 0 || result.has_open_streams();
  if (!has_traffic || !result.request_rate()) return {};
  if (const auto& link = result.link) {
    if (std::max(link->sent_mbps, link->received_mbps) >= kFullLink * link->capacity_mbps()) return "link";
  }
  if (!result.groups.empty()) {
    std::vector<std::string> of_groups;
    of_groups.reserve(result.groups.size());
    for (const stats::Result& group : result.groups) of_groups.push_back(find_bottleneck(group, room));
    for (const char* cause : {"server", "generator", "connections", "rate"}) {
      if (std::ranges::count(of_groups, cause) > 0) return cause;
    }
  }
  if (result.open_loop && stats::describe_slipped_schedule(result).empty()) return "rate";
  const double server = server_load(result, room);
  if (std::max(server, result.busiest_thread) >= (is_queueing(result) ? kBusyIfQueueing : kBusy)) {
    return server > result.busiest_thread ? "server" : "generator";
  }
  // Another server can be the limit with an idle CPU: it may have few workers, or wait for a disk.
  return !room.threads && is_queueing(result) ? "server" : "connections";
}

}  // namespace hello::study
