#pragma once

#include <memory>
#include <string_view>

#include "http/server/deadline.hpp"

namespace hello::http {

class ServerConnection;
class ServerExchange;

/// One version of HTTP on the server's side of a connection. It turns bytes into exchanges, and their
/// responses into bytes. The connection calls `transmit` after each of the other calls.
class ServerCodec {
 public:
  virtual ~ServerCodec() = default;

  /// Returns how many bytes it used.
  virtual std::size_t receive(std::string_view bytes) = 0;
  /// The peer will send no more.
  virtual void on_input_end() = 0;
  /// The exchange's response is due, has more pieces to send, or was cancelled.
  virtual void on_response_ready(ServerExchange& exchange) = 0;

  /// Writes what can be written, and ends the connection after its last response.
  virtual void transmit() = 0;

  /// What the connection is waiting for.
  virtual Activity activity() const = 0;
  /// Where a connection carries requests side by side, ends those that have waited too long for the peer.
  virtual void check_stream_deadlines(TimePoint /*now*/) {}
  /// Tells the peer that it was too slow, as far as the protocol allows. The connection then ends.
  virtual void on_timeout() = 0;

  /// The server is shutting down: tell the peer, but still serve the requests that are on their way.
  virtual void announce_shutdown() = 0;
  /// Finish the requests in hand, and take no more. Called repeatedly.
  virtual void finish_shutdown() = 0;
};

std::unique_ptr<ServerCodec> make_http1_server_codec(ServerConnection& connection);
std::unique_ptr<ServerCodec> make_http2_server_codec(ServerConnection& connection);

}  // namespace hello::http
