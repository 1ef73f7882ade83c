#pragma once

#include <memory>
#include <string_view>

#include "http/server/deadline.hpp"

namespace hello::http {

class Connection;
class ServerExchange;

/// One version of HTTP on the server's side of a connection. After each call the connection calls `transmit`.
class Session {
 public:
  virtual ~Session() = default;

  /// Returns how many bytes it used.
  virtual std::size_t receive(std::string_view bytes) = 0;
  /// The peer will send no more.
  virtual void on_input_end() = 0;
  virtual void on_response_due(ServerExchange& exchange) = 0;

  /// Writes what can be written, and ends the connection once all is said.
  virtual void transmit() = 0;

  virtual Activity activity() const = 0;
  /// Says goodbye as the protocol allows; the connection then ends.
  virtual void on_timeout() = 0;

  /// The server is shutting down: tell the peer, but still serve what is on its way.
  virtual void announce_shutdown() = 0;
  /// Finish the requests in hand, and take no more. Called repeatedly.
  virtual void finish_shutdown() = 0;
};

std::unique_ptr<Session> make_http1_session(Connection& connection);
std::unique_ptr<Session> make_http2_session(Connection& connection);

}  // namespace hello::http
