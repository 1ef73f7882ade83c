#include "net/tls_context.hpp"

#include <openssl/ssl.h>
#include <openssl/types.h>

#include <algorithm>
#include <cstring>
#include <ctime>
#include <limits>

namespace hello::net {
namespace {

/// Stores the earliest expiry of the verified chain in the ticket. A resumed session has no such chain, and
/// hands on the expiry of the ticket that it came from.
int store_expiry(SSL* ssl, void*) {
  const STACK_OF(X509)* chain = SSL_get0_verified_chain(ssl);
  if (chain == nullptr) return 1;
  std::time_t expiry = std::numeric_limits<std::time_t>::max();
  for (int i = 0; i < sk_X509_num(chain); ++i) {
    std::tm not_after{};
    if (ASN1_TIME_to_tm(X509_get0_notAfter(sk_X509_value(chain, i)), &not_after) != 1) return 0;
    expiry = std::min(expiry, timegm(&not_after));
  }
  return SSL_SESSION_set1_ticket_appdata(SSL_get_session(ssl), &expiry, sizeof expiry);
}

bool has_expired(SSL_SESSION* session) {
  if (SSL_SESSION_get0_peer(session) == nullptr) return false;
  void* stored = nullptr;
  std::size_t size = 0;
  std::time_t expiry = 0;
  SSL_SESSION_get0_ticket_appdata(session, &stored, &size);
  if (size == sizeof expiry) std::memcpy(&expiry, stored, size);
  return std::time(nullptr) >= expiry;
}

SSL_TICKET_RETURN check_expiry(SSL*, SSL_SESSION* session, const unsigned char*, std::size_t,
                               SSL_TICKET_STATUS status, void*) {
  const bool is_ours = status == SSL_TICKET_SUCCESS || status == SSL_TICKET_SUCCESS_RENEW;
  if (!is_ours || has_expired(session)) return SSL_TICKET_RETURN_IGNORE_RENEW;
  return status == SSL_TICKET_SUCCESS ? SSL_TICKET_RETURN_USE : SSL_TICKET_RETURN_USE_RENEW;
}

}  // namespace

void expire_tickets_with_client_certificates(SSL_CTX* context) {
  SSL_CTX_set_session_ticket_cb(context, store_expiry, check_expiry, nullptr);
}

}  // namespace hello::net
