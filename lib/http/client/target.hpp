#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "http/url.hpp"
#include "net/endpoint.hpp"
#include "net/tls_context.hpp"

namespace hello::http {

/// How to reach a server.
struct ClientSettings {
  Url url;
  net::TlsClientSettings tls;  ///< The server name defaults to the URL's host.
  bool http2 = false;
  bool keep_alive = true;
  bool resend =
      false;  ///< Send an idempotent request once more if a reused connection ends before any answer.
  Duration timeout = std::chrono::seconds(30);
  std::vector<std::string> source_addresses;  ///< Local ones, taken in turn. Each has its own range of ports.
};

/// Settings with names resolved and certificates read. Copy it for each thread.
struct Target {
  /// Blocks. Throws a StartError, or a UsageError for a bad file.
  explicit Target(ClientSettings client_settings);

  /// Why there is no connection, and what to try.
  std::string explain(const std::string& cause, const std::string& detail, int error) const;

  ClientSettings settings;
  std::vector<net::Endpoint> endpoints;
  std::vector<net::Endpoint> sources;
  std::optional<net::TlsContext> tls;
  std::size_t preferred_endpoint = 0;  ///< The last that worked.
  std::size_t next_source = 0;
};

}  // namespace hello::http
