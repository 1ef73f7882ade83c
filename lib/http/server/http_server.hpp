#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <vector>

#include "http/server/exchange.hpp"
#include "http/server/server_settings.hpp"
#include "net/listener.hpp"

namespace hello::http {

class ServerLoop;

struct ServerFigures {
  std::uint64_t open_connections = 0;
  std::uint64_t accepted_connections = 0;
  std::uint64_t timeouts = 0;
  std::uint64_t buffered_bytes = 0;
  std::array<std::uint64_t, 10> responses{};  ///< By the status's first digit.
};

/// HTTP/1.1 and HTTP/2 on one port, plain or TLS, with one event loop per thread.
class HttpServer {
 public:
  /// Binds the port and makes one handler per loop. Throws a UsageError or a StartError that names the cause.
  HttpServer(ServerSettings settings, const HandlerFactory& make_handler);
  ~HttpServer();

  void start();

  /// Stops accepting, and lets requests in flight finish for at most `timeout`. Returns how many connections
  /// were still open. The loops then stop, but they and their handlers last until destruction, so posting
  /// stays safe.
  std::uint64_t shut_down(Duration timeout);

  /// Reads the certificates again, for new connections. If that throws, the old ones stay.
  void reload_tls();

  const net::Endpoint& endpoint() const { return listener_->endpoint(); }

  // From any thread.
  bool is_shutting_down() const { return shutting_down_.load(std::memory_order_relaxed); }
  ServerFigures figures() const;

 private:
  std::uint64_t open_connections() const;
  void hand_out(Descriptor socket, const net::Endpoint& peer);

  ServerSettings settings_;
  MemoryBudget budget_;
  std::vector<std::unique_ptr<ServerLoop>> loops_;
  std::unique_ptr<net::Listener> listener_;
  bool running_ = false;
  std::atomic<bool> shutting_down_ = false;
};

}  // namespace hello::http
