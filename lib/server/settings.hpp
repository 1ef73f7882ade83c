#pragma once

#include <string>

#include "http/server/server_settings.hpp"
#include "server/faults.hpp"
#include "server/lag.hpp"

namespace hello::server {

/// Who may change the lags and faults of a running server, and list the requests that it received.
enum class Controlled { kNo, kInProcess, kOverHttp };

struct Settings {
  http::ServerSettings http;
  Duration drain_timeout = std::chrono::seconds(10);

  bool test_routes = true;
  Lag lag;
  Duration message_interval{};  ///< Between the messages of a stream.
  FaultRates faults{};
  std::uint64_t seed = 1;

  std::string auth_file;  ///< Empty to ask for no password.

  Controlled controlled = Controlled::kNo;

  bool needs_certificate() const { return http.tls && !http.tls->client_ca_file.empty(); }
  /// Whether a client must show a password or a certificate.
  bool is_guarded() const { return !auth_file.empty() || needs_certificate(); }
};

}  // namespace hello::server
