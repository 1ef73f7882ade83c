#pragma once

#include <boost/intrusive/list_hook.hpp>
#include <memory>

#include "http/server/exchange.hpp"
#include "http/server/session.hpp"
#include "net/stream.hpp"

namespace hello::http {

class ServerLoop;

/// An accepted connection: picks the version of HTTP, keeps the deadlines, and closes in good order.
class Connection final : public boost::intrusive::list_base_hook<>, private net::Stream::Handler {
 public:
  Connection(ServerLoop& loop, Descriptor socket, const net::Endpoint& peer, const net::TlsContext* tls);

  ServerLoop& loop() { return loop_; }
  net::Stream& stream() { return stream_; }
  Peer& peer() { return peer_; }

  void on_response_due(ServerExchange& exchange);

  /// Closes once the output has left. With `linger` it first waits for the peer to stop sending, since
  /// closing over unread bytes resets the connection and can destroy the last response.
  void finish(bool linger);
  void abort();

  void check_deadline(TimePoint now);
  void announce_shutdown();
  void finish_shutdown();

  std::size_t exchanges = 0;  ///< Those attached to it.

 private:
  void on_secured() override;
  std::size_t on_data(std::string_view bytes) override;
  void on_writable() override;
  void on_end(const net::StreamEnd& end) override;

  void start_session(bool http2);
  void transmit();
  void close();

  ServerLoop& loop_;
  net::Stream stream_;
  Peer peer_;
  std::unique_ptr<Session> session_;
  Deadline deadline_;
  net::Timer transmit_soon_;
  std::uint64_t received_at_last_look_ = 0;
  bool receiving_ = false;
  bool input_ended_ = false;
  bool finishing_ = false;
  bool lingering_ = false;
};

}  // namespace hello::http
