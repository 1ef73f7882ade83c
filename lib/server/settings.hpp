#pragma once

#include <functional>

#include "collector/collector.hpp"
#include "http/server/server_settings.hpp"
#include "server/faults.hpp"
#include "server/lag.hpp"

namespace hello::server {

class Router;
struct RouteContext;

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
  std::string stubs;  ///< A file or folder of WireMock mappings. Empty for none.

  CollectorSettings collector;
  std::string auth_file;  ///< Empty to ask for no password.

  Controlled controlled = Controlled::kNo;
  /// Optional. Called for each event loop, to add the routes of a library's user.
  std::function<void(Router&, const RouteContext&)> add_own_routes;

  bool needs_certificate() const { return http.tls && !http.tls->client_ca_file.empty(); }
  /// Whether a client must show a password or a certificate.
  bool is_guarded() const { return !auth_file.empty() || needs_certificate(); }
};

}  // namespace hello::server
