#pragma once

#include <memory>
#include <optional>

#include "http/client/call.hpp"
#include "http/client/target.hpp"
#include "net/transport.hpp"

namespace hello::http {

class TunnelAnswer;

/// What it took to open a connection.
struct Opening {
  Duration connect_time{};  ///< With the time that a proxy took to make a tunnel.
  std::optional<Duration> handshake_time;
  const net::TlsSession* tls = nullptr;
  const std::string* address = nullptr;  ///< Where the socket leads, as `Endpoint::text` gives it.
};

/// Opens a transport to a target: tries each of its addresses, asks a proxy for a tunnel, keeps the
/// deadlines, and words the failure. The transport's handler passes its events on to the dialer until
/// `finish`.
class Dialer {
 public:
  /// `on_failure` is called from the loop, or from one of the `on_` functions.
  Dialer(net::Transport& transport, Target& target, std::function<void(const Failure&)> on_failure);
  ~Dialer();

  void start();
  /// The connection is open, or no longer wanted.
  void finish() { deadline_.cancel(); }

  // All three return whether the transport is now ready for HTTP.
  bool on_connected();
  /// Bytes have come from the proxy. Removes those that it has used.
  bool on_data(std::string_view& bytes);
  bool on_secured();
  /// The transport ended before it was ready.
  void on_end(const net::TransportEnd& end);
  /// The transport was ready, but HTTP ended before the first request.
  void on_http_ended(const Failure& ending, bool established);

  /// Keeps what lets the next handshake resume this connection's TLS session.
  void keep_ticket();
  void forget_ticket() { ticket_ = {}; }

  bool is_connected() const { return step_ > Step::kConnecting; }
  const Opening& opening() const { return opening_; }
  /// When the TLS handshake of the last attempt began. kNever if it had none.
  TimePoint handshake_began() const {
    return target_.tls && step_ >= Step::kHandshake ? step_began_ : kNever;
  }
  /// Where the last attempt led.
  const std::string& address() const { return target_.rotation.name(address_); }

 private:
  enum class Step : std::uint8_t {
    kQueueFull,  ///< A Unix socket's listen queue has no room yet.
    kConnecting,
    kTunnel,
    kHandshake,
    kHttp
  };

  void try_next_address();
  void connect();
  TimePoint address_deadline() const;
  void on_address_failed(Failure failure);
  bool on_server_reached();
  void on_deadline();
  void fail(Failure failure);
  void fail_at_proxy(std::string_view what_it_did);
  void fail_for_lack_of_http2(std::string_view evidence);

  net::Transport& transport_;
  Target& target_;
  std::function<void(const Failure&)> on_failure_;
  net::Timer deadline_;
  Step step_ = Step::kConnecting;
  TimePoint began_;
  TimePoint step_began_;
  std::size_t address_ = 0;
  std::size_t addresses_tried_ = 0;
  Failure connect_failure_;
  Opening opening_;
  net::TlsTicket ticket_;
  std::unique_ptr<TunnelAnswer> tunnel_answer_;
};

}  // namespace hello::http
