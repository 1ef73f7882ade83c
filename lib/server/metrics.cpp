#include "server/metrics.hpp"

#include <fmt/format.h>

#include "base/metrics_page.hpp"
#include "base/process.hpp"

namespace hello::server {
namespace {

template <typename Select>
std::uint64_t sum(const std::deque<LoopCounters>& loops, Select select) {
  std::uint64_t total = 0;
  for (const LoopCounters& loop : loops) total += select(loop);
  return total;
}

}  // namespace

std::string render_metrics(const std::deque<LoopCounters>& loops, const http::ServerFigures& figures,
                           const Services& services) {
  MetricsPage page;
  const ProcessUsage usage = own_usage();
  page.metric("process_cpu_seconds_total", "User and system CPU time.").sample(usage.cpu_seconds);
  page.metric("process_resident_memory_bytes", "Resident memory.").sample(usage.resident_bytes);

  page.metric("hello_requests_total", "Requests routed, apart from /healthz and /metrics.")
      .sample(sum(loops, [](const LoopCounters& loop) { return loop.requests.get(); }));
  page.metric("hello_websocket_messages_total", "Text and binary messages that /ws has received.")
      .sample(sum(loops, [](const LoopCounters& loop) { return loop.websocket_messages.get(); }));
  page.metric("hello_responses_total", "Responses of every kind, by class of status.");
  for (std::size_t digit = 2; digit <= 5; ++digit) {
    page.sample(figures.responses[digit], fmt::format(R"(class="{}xx")", digit));
  }
  page.metric("hello_faults_total", "Responses changed by --fault.");
  for (std::size_t kind = 0; kind < kFaultNames.size(); ++kind) {
    page.sample(sum(loops, [&](const LoopCounters& loop) { return loop.faults[kind].get(); }),
                MetricsPage::label("kind", kFaultNames[kind]));
  }
  for (const auto& service : services) service->add_metrics(page);

  page.metric("hello_connections", "Open connections.").sample(figures.open_connections);
  page.metric("hello_connections_total", "Accepted connections.").sample(figures.accepted_connections);
  page.metric("hello_timeouts_total", "Connections and HTTP/2 streams ended because the peer was too slow.")
      .sample(figures.timeouts);
  page.metric("hello_buffered_bytes", "Memory counted against --max_buffered_size.")
      .sample(figures.buffered_bytes);
  return page.text;
}

}  // namespace hello::server
