#pragma once

#include <deque>
#include <map>
#include <vector>

#include "base/clock.hpp"

// What the modelled server saw and did. Times are at the server, and kNever for what did not happen.

namespace hello::simulation {

struct Transfer {
  TimePoint time;
  std::size_t size;
};

/// One attempt to connect, and the connection that came of it.
struct SocketLog {
  TimePoint arrived;
  TimePoint ready = kNever;  ///< Accepted, and in HTTP/2 also sent its settings.
  TimePoint ended = kNever;  ///< Refused, closed or reset by the server.
  bool was_reset = false;
  TimePoint client_close_arrived = kNever;
  std::vector<Transfer> received;  ///< While it was open.
  std::vector<Transfer> sent;
};

/// One copy of a request that came over the link, even if its socket was closed by then.
struct Arrival {
  const SocketLog* socket = nullptr;
  TimePoint time;
  bool processed = false;
  TimePoint turned_away = kNever;  ///< By `Connection: close` or GOAWAY, which promise not to process it.
  TimePoint stream_reset = kNever;
  TimePoint head_sent = kNever;
  TimePoint body_sent = kNever;
  int status = 0;
  std::size_t request_size = 0;  ///< Of the body.
  std::size_t response_size = 0;
};

struct ServerLog {
  std::deque<SocketLog> sockets;
  std::map<std::uint64_t, std::deque<Arrival>> arrivals;  ///< By the request's number.
};

}  // namespace hello::simulation
