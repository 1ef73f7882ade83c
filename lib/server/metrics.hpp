#pragma once

#include <deque>
#include <string>

#include "base/counter.hpp"
#include "http/server/http_server.hpp"
#include "server/faults.hpp"
#include "server/service.hpp"

namespace hello::server {

/// What one event loop counts. Aligned so that loops share no cache line.
struct alignas(64) LoopCounters {
  Counter requests;
  Counter websocket_messages;
  FaultCounters faults;
};

/// The body of `/metrics`, in Prometheus' text format.
std::string render_metrics(const std::deque<LoopCounters>& loops, const http::ServerFigures& figures,
                           const Services& services);

}  // namespace hello::server
