#include "net/tls_session.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <new>

namespace hello::net {

BIO* TlsSession::new_bio(TlsSession* session) {
  static const BIO_METHOD* const kMethod = [] {
    BIO_METHOD* method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "connection buffers");
    BIO_meth_set_read_ex(method, [](BIO* bio, char* out, std::size_t room, std::size_t* size) {
      std::string_view& unread = static_cast<TlsSession*>(BIO_get_data(bio))->unread_;
      *size = unread.copy(out, room);
      unread.remove_prefix(*size);
      if (*size == 0) BIO_set_retry_read(bio);
      return *size == 0 ? 0 : 1;
    });
    BIO_meth_set_write_ex(method, [](BIO* bio, const char* bytes, std::size_t size, std::size_t* written) {
      static_cast<TlsSession*>(BIO_get_data(bio))->wire_.append({bytes, size});
      *written = size;
      return 1;
    });
    BIO_meth_set_ctrl(method,
                      [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return method;
  }();
  BIO* bio = BIO_new(kMethod);
  BIO_set_data(bio, session);
  BIO_set_init(bio, 1);
  return bio;
}

TlsSession::TlsSession(const TlsContext& context, Buffer& wire, const TlsTicket& ticket)
    : ssl_(SSL_new(context.native())), wire_(wire) {
  if (ssl_ == nullptr) throw std::bad_alloc();
  BIO* bio = new_bio(this);
  SSL_set_bio(ssl_, bio, bio);
  if (SSL_is_server(ssl_) == 1) {
    SSL_set_accept_state(ssl_);
    return;
  }
  SSL_set_connect_state(ssl_);
  const char* name = context.client().server_name.c_str();
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl_), name) != 1) {
    SSL_ctrl(ssl_, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, const_cast<char*>(name));
    SSL_set1_host(ssl_, name);
  }
  if (ticket && context.client().resume) SSL_set_session(ssl_, ticket.get());
  ERR_clear_error();
  note_stop(SSL_do_handshake(ssl_));
}

TlsSession::~TlsSession() {
  // Otherwise OpenSSL spoils the ticket of a connection that closed without ceremony.
  if (state_ != State::kFailed) SSL_set_shutdown(ssl_, SSL_SENT_SHUTDOWN | SSL_RECEIVED_SHUTDOWN);
  SSL_free(ssl_);
}

std::string_view TlsSession::decrypt(std::string_view ciphertext, std::span<char> space) {
  unread_ = ciphertext;
  if (state_ == State::kHandshake) {
    const int result = SSL_do_handshake(ssl_);
    handshake_done_ = result == 1;
    if (handshake_done_) {
      state_ = State::kOpen;
    } else {
      note_stop(result);
    }
  }
  std::size_t filled = 0;
  // Asking first saves the call that would only find nothing.
  while (state_ == State::kOpen && (!unread_.empty() || SSL_has_pending(ssl_) == 1)) {
    std::size_t size = 0;
    if (SSL_read_ex(ssl_, space.data() + filled, space.size() - filled, &size) != 1) {
      note_stop(0);
      break;
    }
    filled += size;
  }
  unread_ = {};
  return {space.data(), filled};
}

void TlsSession::encrypt(std::string_view plaintext) {
  std::size_t written = 0;
  if (plaintext.empty() || state_ == State::kFailed) return;
  if (SSL_write_ex(ssl_, plaintext.data(), plaintext.size(), &written) != 1) note_stop(0);
}

void TlsSession::send_close_notify() {
  if (handshake_done_ && state_ != State::kFailed && SSL_shutdown(ssl_) < 0) ERR_clear_error();
}

void TlsSession::note_stop(int result) {
  const int reason = SSL_get_error(ssl_, result);
  if (reason == SSL_ERROR_WANT_READ) return;
  if (reason == SSL_ERROR_ZERO_RETURN) {
    state_ = State::kClosedByPeer;
    return;
  }
  state_ = State::kFailed;
  error_ = take_openssl_error();
  const long verdict = SSL_get_verify_result(ssl_);
  if (verdict != X509_V_OK && SSL_get_verify_mode(ssl_) != SSL_VERIFY_NONE) {
    error_ += std::string(": ") + X509_verify_cert_error_string(verdict);
  }
}

std::string_view TlsSession::application_protocol() const {
  const unsigned char* name = nullptr;
  unsigned size = 0;
  SSL_get0_alpn_selected(ssl_, &name, &size);
  return {reinterpret_cast<const char*>(name), size};
}

std::string_view TlsSession::version() const {
  return SSL_get_version(ssl_);
}

std::string_view TlsSession::cipher() const {
  return SSL_get_cipher_name(ssl_);
}

bool TlsSession::resumed() const {
  return SSL_session_reused(ssl_) == 1;
}

bool TlsSession::peer_has_certificate() const {
  return SSL_get0_peer_certificate(ssl_) != nullptr;
}

TlsTicket TlsSession::ticket() const {
  TlsTicket ticket(SSL_get1_session(ssl_), SSL_SESSION_free);
  return ticket && SSL_SESSION_is_resumable(ticket.get()) == 1 ? ticket : nullptr;
}

}  // namespace hello::net
