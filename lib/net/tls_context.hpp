#pragma once

#include <memory>
#include <optional>
#include <string>

struct ssl_ctx_st;

namespace hello::net {

struct TlsServerSettings {
  std::string certificate_file;  ///< PEM, with any intermediate certificates.
  std::string key_file;
  /// If set, clients are asked for a certificate. A bad one fails the handshake; a missing one does not.
  std::string client_ca_file;
  std::string key_passphrase_file;  ///< For an encrypted key. It is read whenever the key is.
};

struct TlsClientSettings {
  bool verify = true;
  std::string ca_file;  ///< Empty for the system's.
  std::string certificate_file;
  std::string key_file;     ///< Empty if the key is in the certificate's file.
  std::string server_name;  ///< Sent unless it is an IP address, and verified.
  bool http2 = false;       ///< Offer h2 instead of http/1.1.
  bool resume = true;
  std::optional<std::string> key_passphrase;  ///< For an encrypted key.
};

/// Certificates and options for TLS 1.2 and up, which threads may share. The constructors throw a UsageError
/// that names the file and the cause.
class TlsContext {
 public:
  explicit TlsContext(const TlsServerSettings& settings);
  explicit TlsContext(const TlsClientSettings& settings);

  ssl_ctx_st* native() const { return context_.get(); }
  const TlsClientSettings& client() const { return client_; }

 private:
  std::shared_ptr<ssl_ctx_st> context_;
  TlsClientSettings client_;
};

/// The first line of a file. Throws a UsageError if that is empty.
std::string read_passphrase(const std::string& path);

/// The oldest error in this thread's OpenSSL queue, which it empties.
std::string take_openssl_error();

/// A resumed handshake verifies no certificate. This makes a server's tickets unusable once any certificate
/// of the client's chain has expired, so that the client must do a full handshake, which then fails.
void expire_tickets_with_client_certificates(ssl_ctx_st* context);

}  // namespace hello::net
