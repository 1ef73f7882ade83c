#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "net/buffer.hpp"
#include "net/tls_context.hpp"

struct ssl_st;
struct ssl_session_st;
struct bio_st;

namespace hello::net {

/// What lets a client resume a session. May be empty.
using TlsTicket = std::shared_ptr<ssl_session_st>;

/// One connection's TLS, with no socket: ciphertext is handed in, and comes out in `wire`.
///
/// Asio's ssl::stream is not used, since it holds 68 KiB of buffers for every idle connection.
class TlsSession {
 public:
  enum class State { kHandshake, kOpen, kClosedByPeer, kFailed };

  TlsSession(const TlsContext& context, Buffer& wire, const TlsTicket& ticket = {});
  TlsSession(const TlsSession&) = delete;
  TlsSession& operator=(const TlsSession&) = delete;
  ~TlsSession();

  /// Takes all of `ciphertext`, moving the handshake on if need be, and returns the plaintext, inside
  /// `space`.
  std::string_view decrypt(std::string_view ciphertext, std::span<char> space);
  void encrypt(std::string_view plaintext);
  void send_close_notify();

  State state() const { return state_; }
  bool handshake_done() const { return handshake_done_; }
  /// Whether it failed because the peer spoke plain HTTP.
  bool met_plain_http() const { return error_ == "http request"; }
  /// Why the state is kFailed.
  const std::string& error() const { return error_; }

  // After the handshake.
  std::string_view application_protocol() const;
  std::string_view version() const;
  std::string_view cipher() const;
  bool resumed() const;
  bool peer_has_certificate() const;
  TlsTicket ticket() const;

 private:
  static bio_st* new_bio(TlsSession* session);
  void note_stop(int result);

  ssl_st* ssl_;
  Buffer& wire_;
  std::string_view unread_;
  State state_ = State::kHandshake;
  bool handshake_done_ = false;
  std::string error_;
};

}  // namespace hello::net
