#pragma once

#include <deque>
#include <string>

#include "base/counter.hpp"
#include "collector/collector.hpp"
#include "http/server/http_server.hpp"
#include "server/faults.hpp"

namespace hello::server {

namespace udp_notif {
struct Figures;
}

/// What one event loop counts. Aligned so that loops share no cache line.
struct alignas(64) LoopCounters {
  Counter requests;
  Counter websocket_messages;
  FaultCounters faults;
  NotificationCounters notifications;
  const udp_notif::Figures* udp = nullptr;  ///< Null except for the loop that takes UDP-Notif.
};

/// The body of `/metrics`, in Prometheus' text format.
std::string render_metrics(const std::deque<LoopCounters>& loops, const http::ServerFigures& figures,
                           const sink::Status& sink);

}  // namespace hello::server
