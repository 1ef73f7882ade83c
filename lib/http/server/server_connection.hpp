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
  /// Has the codec transmit once the loop has handled the events in hand, so that they share one write.
  void transmit_soon() {
    if (!receiving_ && !transmit_soon_.pending()) transmit_soon_.start_soon();
  }

  /// Gives it the codec of another protocol, which takes over once HTTP/1.1 has written a 101.
  void set_next_codec(std::unique_ptr<ServerCodec> codec) { next_codec_ = std::move(codec); }
  bool has_next_codec() const { return next_codec_ != nullptr; }
  /// The 101 is written. The present codec must read no more, and is destroyed after its next `transmit`.
  void end_http() { http_ended_ = true; }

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
  void start_next_codec();
  void transmit();
  void close();

  ServerLoop& loop_;
  net::Transport transport_;
  Peer peer_;
  std::unique_ptr<ServerCodec> codec_;
  std::unique_ptr<ServerCodec> next_codec_;
  Deadline deadline_;
  net::Timer transmit_soon_;
  std::uint64_t received_at_last_sweep_ = 0;
  bool receiving_ = false;  ///< The codec is being given bytes, and `transmit` will follow.
  bool input_ended_ = false;
  bool http_ended_ = false;  ///< `next_codec_` is due to take over.
  State state_ = State::kServing;
};

}  // namespace hello::http
