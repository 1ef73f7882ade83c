#include "net/tls_context.hpp"

#include <fmt/format.h>
#include <glog/logging.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <vector>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace hello::net {
namespace {

using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;
using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;

constexpr std::string_view kHttp1 = "\x08http/1.1";
constexpr std::string_view kHttp2 = "\x02h2";
constexpr std::string_view kServerProtocols = "\x02h2\x08http/1.1\x08http/1.0";

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

[[noreturn]] void refuse(std::string_view role, const std::string& path, std::string_view reason) {
  ERR_clear_error();
  throw UsageError(fmt::format("the {} '{}' {}", role, printable(path), reason));
}

/// OpenSSL is strict about byte-order marks and indentation, which files that were pasted or edited have.
Bio open_pem(const std::string& path) {
  Bio bio(BIO_new(BIO_s_mem()), BIO_free);
  const std::string text = read_text_file(path, 16 * kMiB);
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty()) BIO_puts(bio.get(), fmt::format("{}\n", line).c_str());
    // The one empty line that counts ends the header of an encrypted key in the traditional format.
    if (line.starts_with("DEK-Info:")) BIO_puts(bio.get(), "\n");
  }
  return bio;
}

std::vector<Certificate> read_certificates(std::string_view role, const std::string& path) {
  const Bio bio = open_pem(path);
  std::vector<Certificate> certificates;
  while (X509* certificate = PEM_read_bio_X509(bio.get(), nullptr, nullptr, nullptr)) {
    certificates.emplace_back(certificate, X509_free);
  }
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
    refuse(role, path, "is damaged: " + take_openssl_error());
  }
  if (certificates.empty()) refuse(role, path, "holds no PEM certificate (-----BEGIN CERTIFICATE-----)");
  ERR_clear_error();
  return certificates;
}

using Key = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;

/// A key's passphrase, if the user gave one, and the flag that gives it.
struct Passphrase {
  std::optional<std::string> text;
  std::string_view flag;
  bool was_needed = false;
};

Key read_key(const std::string& path, Passphrase passphrase) {
  // Without a callback, OpenSSL would prompt on the terminal.
  const auto supply = [](char* out, int room, int, void* data) {
    Passphrase& given = *static_cast<Passphrase*>(data);
    given.was_needed = true;
    return given.text ? static_cast<int>(given.text->copy(out, room)) : -1;
  };
  Key key(PEM_read_bio_PrivateKey(open_pem(path).get(), nullptr, supply, &passphrase), EVP_PKEY_free);
  if (key) return key;
  if (!passphrase.was_needed) refuse("key file", path, "holds no PEM private key");
  refuse("key file", path,
         passphrase.text
             ? fmt::format("does not open with the passphrase in {}", passphrase.flag)
             : fmt::format("needs a passphrase; name a file that holds it with {}", passphrase.flag));
}

void use_identity(SSL_CTX* context, const std::string& certificate_file, const std::string& key_file,
                  const Passphrase& passphrase) {
  const auto chain = read_certificates("certificate file", certificate_file);
  const Key key = read_key(key_file, passphrase);
  if (X509_check_private_key(chain[0].get(), key.get()) != 1) {
    refuse("key", key_file, fmt::format("does not match the certificate '{}'", printable(certificate_file)));
  }
  bool accepted = SSL_CTX_use_certificate(context, chain[0].get()) == 1 &&
                  SSL_CTX_use_PrivateKey(context, key.get()) == 1;
  for (std::size_t i = 1; accepted && i < chain.size(); ++i) {
    accepted = SSL_CTX_add1_chain_cert(context, chain[i].get()) == 1;
  }
  if (!accepted) refuse("certificate", certificate_file, "cannot be used: " + take_openssl_error());
  if (X509_cmp_current_time(X509_get0_notAfter(chain[0].get())) < 0) {
    LOG(WARNING) << "The certificate '" << printable(certificate_file) << "' has expired.";
  }
}

std::vector<Certificate> trust(SSL_CTX* context, const std::string& ca_file) {
  auto authorities = read_certificates("CA file", ca_file);
  for (const Certificate& authority : authorities)
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority.get());
  return authorities;
}

std::shared_ptr<SSL_CTX> new_context(const SSL_METHOD* method) {
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(method), SSL_CTX_free);
  if (!context) throw StartError("cannot set up TLS: " + take_openssl_error());
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION);
  SSL_CTX_set_mode(context.get(), SSL_MODE_NO_AUTO_CHAIN);  // Or each handshake builds a chain.
  SSL_CTX_set_read_ahead(context.get(), 1);
  // Sessions resume from tickets, which need no cache that threads would share.
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  return context;
}

int select_protocol(SSL*, const unsigned char** chosen, unsigned char* chosen_size,
                    const unsigned char* offered, unsigned offered_size, void*) {
  const int outcome =
      SSL_select_next_proto(const_cast<unsigned char**>(chosen), chosen_size, bytes_of(kServerProtocols),
                            kServerProtocols.size(), offered, offered_size);
  return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

}  // namespace

TlsContext::TlsContext(const TlsServerSettings& settings) : context_(new_context(TLS_server_method())) {
  Passphrase passphrase{.flag = "--tls_key_passphrase_file"};
  if (!settings.key_passphrase_file.empty()) passphrase.text = read_passphrase(settings.key_passphrase_file);
  use_identity(native(), settings.certificate_file, settings.key_file, passphrase);
  SSL_CTX_set_alpn_select_cb(native(), select_protocol, nullptr);
  // Forward secrecy and AEAD only (RFC 9325), with the cheapest first unless the client lacks AES hardware.
  SSL_CTX_set_cipher_list(native(), "ECDHE+AES128+AESGCM:ECDHE+AESGCM:ECDHE+CHACHA20");
  SSL_CTX_set_ciphersuites(native(),
                           "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256");
  SSL_CTX_set_options(native(), SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_PRIORITIZE_CHACHA);
  // Saves 34 KiB on each idle connection, for two allocations a request. A generator has few that are idle.
  SSL_CTX_set_mode(native(), SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_num_tickets(native(), 1);
  SSL_CTX_set_session_id_context(native(), bytes_of("hello"), 5);
  if (settings.client_ca_file.empty()) return;
  for (const Certificate& authority : trust(native(), settings.client_ca_file)) {
    SSL_CTX_add_client_CA(native(), authority.get());
  }
  SSL_CTX_set_verify(native(), SSL_VERIFY_PEER, nullptr);
  expire_tickets_with_client_certificates(native());
}

TlsContext::TlsContext(const TlsClientSettings& settings)
    : context_(new_context(TLS_client_method())), client_(settings) {
  const std::string_view protocols = settings.http2 ? kHttp2 : kHttp1;
  SSL_CTX_set_alpn_protos(native(), bytes_of(protocols), static_cast<unsigned>(protocols.size()));
  if (!settings.certificate_file.empty()) {
    use_identity(native(), settings.certificate_file,
                 settings.key_file.empty() ? settings.certificate_file : settings.key_file,
                 {settings.key_passphrase, "--client_key_passphrase_file"});
  }
  if (!settings.verify) return;
  SSL_CTX_set_verify(native(), SSL_VERIFY_PEER, nullptr);
  if (settings.ca_file.empty()) {
    SSL_CTX_set_default_verify_paths(native());
  } else {
    trust(native(), settings.ca_file);
    // As with curl, the file may hold an intermediate or the server's own certificate.
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(native()), X509_V_FLAG_PARTIAL_CHAIN);
  }
}

std::string read_passphrase(const std::string& path) {
  std::string text = read_text_file(path, 64 * kKiB);
  text.resize(std::min(text.size(), text.find('\n')));
  if (text.empty()) refuse("passphrase file", path, "has nothing on its first line");
  return text;
}

std::string take_openssl_error() {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  return reason == nullptr ? "unknown TLS error" : reason;
}

}  // namespace hello::net
