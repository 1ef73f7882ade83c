#pragma once

#include <boost/intrusive/list_hook.hpp>
#include <memory>

#include "http/server/exchange.hpp"
#include "http/server/server_codec.hpp"
#include "net/transport.hpp"

namespace hello::http {

class ServerLoop;

/// An accepted connection: picks the version of HTTP, keeps the deadlines, and closes in good order.
class ServerConnection final : public boost::intrusive::list_base_hook<>, private net::Transport::Handler {
 public:
  ServerConnection(ServerLoop& loop, std::unique_ptr<net::Socket> socket, const net::Endpoint& peer,
                   const net::TlsContext* tls);

  ServerLoop& loop() { return loop_; }
  net::Transport& transport() { return transport_; }
  Peer& peer() { return peer_; }

  void on_response_ready(ServerExchange& exchange);

  /// Closes once the output has left. With `linger` it first waits for the peer to stop sending, since
  /// closing over unread bytes resets the connection and can destroy the last response.
  void finish(bool linger);
  void abort();

  void check_deadline(TimePoint now);
  void announce_shutdown();
  void finish_shutdown();

  std::size_t exchanges = 0;  ///< How many are attached to it.

 private:
  enum class State : std::uint8_t {
    kServing,
    kFlushing,   ///< It closes once the output has left.
    kLingering,  ///< It closes once the peer has stopped sending, too.
  };

  bool is_finishing() const { return state_ != State::kServing; }

  void on_secured() override;
  std::size_t on_data(std::string_view bytes) override;
  void on_writable() override;
  void on_end(const net::TransportEnd& end) override;

  void start_codec(bool http2);
  void transmit();
  void close();

  ServerLoop& loop_;
  net::Transport transport_;
  Peer peer_;
  std::unique_ptr<ServerCodec> codec_;
  Deadline deadline_;
  net::Timer transmit_soon_;
  std::uint64_t received_at_last_sweep_ = 0;
  bool receiving_ = false;  ///< The codec is being given bytes, and `transmit` will follow.
  bool input_ended_ = false;
  State state_ = State::kServing;
};

}  // namespace hello::http
