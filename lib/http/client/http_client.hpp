#pragma once

#include <deque>
#include <optional>

#include "http/client/client_connection.hpp"

namespace hello::http {

/// One thread's connections to one origin. Each stays open, or is opened again, until it is closed for good.
class HttpClient {
 public:
  /// When a connection that has ended is opened again.
  enum class Reopen {
    kAtOnce,
    /// At once, unless it carried exactly one request. Where every request takes a new connection, opening it
    /// ahead of time would hide that cost, and would block a server that takes one connection at a time.
    kOnDemandIfUsedOnce,
    kOnDemand,  ///< When a request is sent.
    /// The same, as a browser does. But after a failed attempt it pauses and tries again by itself, so that a
    /// server which is down is not stormed.
    kWhenNeeded,
  };

  /// Hears of every connection's attempts to open. It must not call the connections.
  class Observer {
   public:
    virtual void on_opened(const Opening& /*opening*/, bool /*first_attempt*/) {}
    virtual void on_open_failed(const Failure& /*failure*/, bool /*first_attempt*/) {}
    /// An open connection has ended.
    virtual void on_closed() {}

   protected:
    ~Observer() = default;
  };

  HttpClient(net::EventLoop& loop, Target target, Reopen reopen, Observer& observer)
      : loop_(loop), target_(std::move(target)), reopen_(reopen), observer_(observer) {}

  /// The connection lasts as long as the client. It opens after `open_some` or `open_all`.
  ClientConnection& add_connection(ClientConnection::Observer& observer);
  /// The same, but it opens at its first request. All earlier connections must have begun to open.
  ClientConnection& add_idle_connection(ClientConnection::Observer& observer);

  /// Opens the connections a hundred at a time. More at once would overflow a server's listen queue, and wait
  /// for a retransmission.
  void open_gradually();
  /// Opens at once all that have not begun to.
  void open_all();

  const Target& target() const { return target_; }
  std::size_t open_connections() const { return open_connections_; }
  /// Since when no connection has been open and attempts have been failing.
  std::optional<TimePoint> unreachable_since() const { return unreachable_since_; }

  // Bytes on the wire, over all connections.
  std::uint64_t bytes_received() const;
  /// Those that the server has acknowledged. Costs a system call for each connection.
  std::uint64_t bytes_delivered() const;

 private:
  friend class ClientConnection;

  void open_next(std::size_t count);
  void note_opened(const Opening& opening, bool first_attempt);
  void note_open_failed(const Failure& failure, bool first_attempt);
  void note_closed();
  /// The longest pause between a connection's attempts to open.
  Duration longest_backoff() const;

  net::EventLoop& loop_;
  Target target_;
  Reopen reopen_;
  Observer& observer_;
  std::deque<ClientConnection> connections_;
  std::size_t begun_ = 0;  ///< How many of the first connections have been told to open.
  std::size_t open_connections_ = 0;
  std::optional<TimePoint> unreachable_since_;
};

}  // namespace hello::http
