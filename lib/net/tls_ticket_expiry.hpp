#pragma once

#include <openssl/types.h>

namespace hello::net {

/// A resumed handshake verifies no certificate. This makes a server's tickets unusable once any certificate
/// of the client's chain has expired, so that the client must do a full handshake, which then fails.
void expire_tickets_with_client_certificates(SSL_CTX* context);

}  // namespace hello::net
