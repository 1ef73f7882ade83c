#pragma once

#include <array>
#include <atomic>

#include "base/counter.hpp"
#include "http/server/server_connection.hpp"
#include "http/server/server_exchange.hpp"
#include "http/server/server_settings.hpp"

namespace hello::http {

/// One thread of a server: its event loop, with the connections, exchanges and counters that only it touches.
class ServerLoop {
 public:
  ServerLoop(std::unique_ptr<net::EventLoop> events, unsigned index, const ServerSettings& settings,
             MemoryBudget& budget, const HandlerFactory& make_handler);
  ~ServerLoop();

  net::EventLoop& events() { return *events_; }
  const ServerSettings& settings() const { return settings_; }
  MemoryBudget::Share& memory() { return memory_; }
  RequestHandler& handler() { return *handler_; }
  std::string_view date() const { return {date_.data(), kDateSize}; }
  bool shutting_down() const { return shutting_down_; }

  void set_tls(const std::optional<net::TlsContext>& tls) { tls_ = tls; }
  /// The caller has already counted it in `open_connections`.
  void adopt(std::unique_ptr<net::Socket> socket, const net::Endpoint& peer);
  /// Destroys a closed connection, once the current callback has returned.
  void retire(ServerConnection& connection);
  void begin_shutdown();

  /// The exchange keeps `codec_state` for the codec, and never looks at it.
  ServerExchange& new_exchange(ServerConnection& connection, void* codec_state = nullptr);
  void keep_for_handler(ServerExchange& exchange) { orphans_.push_back(exchange); }
  void recycle(ServerExchange& exchange);

  void count_response(int status) { responses[status / 100].add(); }
  void count_timeout() { timeouts.add(); }

  // Read by any thread.
  std::atomic<std::uint64_t> open_connections = 0;
  Counter accepted_connections;
  Counter timeouts;
  std::array<Counter, 10> responses;  ///< By the status's first digit.

 private:
  static constexpr std::size_t kDateSize = std::string_view("Thu, 01 Feb 2024 12:00:00 GMT").size();

  void sweep();
  void update_date();
  void return_spare_memory();

  const ServerSettings& settings_;
  std::unique_ptr<net::EventLoop> events_;
  MemoryBudget::Share memory_;
  std::optional<net::TlsContext> tls_;
  std::unique_ptr<RequestHandler> handler_;
  boost::intrusive::list<ServerConnection> connections_;
  boost::intrusive::list<ServerConnection> retired_;
  ServerExchange::List spare_exchanges_;
  ServerExchange::List orphans_;  ///< Their connections are gone, but the handler has yet to respond.
  std::size_t exchanges_in_use_ = 0;
  std::size_t most_objects_ = 0;
  net::Timer sweep_;
  net::Timer destroy_retired_;
  TimePoint next_trim_;
  bool shutting_down_ = false;
  std::array<char, kDateSize + 1> date_{};
};

}  // namespace hello::http
