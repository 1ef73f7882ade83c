#include "server/metrics.hpp"

#include <fmt/format.h>

#include "base/metrics_page.hpp"
#include "base/process.hpp"
#include "collector/udp_notif/figures.hpp"

namespace hello::server {
namespace {

template <typename Select>
std::uint64_t sum(const std::deque<LoopCounters>& loops, Select select) {
  std::uint64_t total = 0;
  for (const LoopCounters& loop : loops) total += select(loop);
  return total;
}

void add_collector(MetricsPage& page, const std::deque<LoopCounters>& loops, const sink::Status& sink) {
  page.metric("hello_notifications_total", "Notifications received, by what became of them.");
  for (std::size_t row = 0; row <= notif::kEncodings.size(); ++row) {
    const bool is_known = row < notif::kEncodings.size();
    for (std::size_t outcome = 0; outcome < kOutcomeNames.size(); ++outcome) {
      if (!is_known && static_cast<Outcome>(outcome) != Outcome::kUnsupported) continue;
      page.sample(
          sum(loops, [&](const LoopCounters& loop) { return loop.notifications[row][outcome].get(); }),
          fmt::format(R"(encoding="{}",outcome="{}")",
                      is_known ? notif::name_of(notif::kEncodings[row]) : "other", kOutcomeNames[outcome]));
    }
  }
  page.metric("hello_sink_up", "1 unless the sink is failing.").sample(sink.problem.empty() ? 1 : 0);
  page.metric("hello_sink_queued_records", "Notifications that wait to be stored.")
      .sample(sink.queued_records);
}

void add_udp_notif(MetricsPage& page, const udp_notif::Figures& udp) {
  page.metric("hello_udp_port", "The port that takes UDP-Notif.").sample(udp.port);
  page.metric("hello_udp_datagrams_total", "Datagrams sent to that port, by what became of them.");
  for (std::size_t outcome = 0; outcome < udp.datagrams.size(); ++outcome) {
    page.sample(udp.datagrams[outcome].get(),
                fmt::format(R"(outcome="{}")", udp_notif::kDatagramOutcomeNames[outcome]));
  }
  page.metric("hello_notifications_incomplete_total", "UDP-Notif messages given up for want of segments.")
      .sample(udp.incomplete_messages.get());
  page.metric("hello_notifications_missed_total", "UDP-Notif messages that were numbered but never read.")
      .sample(udp.missed_messages.get());
}

}  // namespace

std::string render_metrics(const std::deque<LoopCounters>& loops, const http::ServerFigures& figures,
                           const sink::Status& sink) {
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
                fmt::format(R"(kind="{}")", kFaultNames[kind]));
  }
  add_collector(page, loops, sink);
  for (const LoopCounters& loop : loops) {
    if (loop.udp != nullptr) add_udp_notif(page, *loop.udp);
  }

  page.metric("hello_connections", "Open connections.").sample(figures.open_connections);
  page.metric("hello_connections_total", "Accepted connections.").sample(figures.accepted_connections);
  page.metric("hello_timeouts_total", "Connections and HTTP/2 streams ended because the peer was too slow.")
      .sample(figures.timeouts);
  page.metric("hello_buffered_bytes", "Memory counted against --max_buffered_size.")
      .sample(figures.buffered_bytes);
  return page.text;
}

}  // namespace hello::server
