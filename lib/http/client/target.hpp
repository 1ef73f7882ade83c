#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "http/client/address_rotation.hpp"
#include "http/client/proxy.hpp"
#include "http/url.hpp"
#include "net/endpoint.hpp"
#include "net/tls_context.hpp"

namespace hello::http {

class Protocol;

/// How to reach a server.
struct ClientSettings {
  Url url;
  /// The server name defaults to the URL's host. It and the client certificate are for the URL's origin only.
  net::TlsClientSettings tls;
  bool http2 = false;
  bool keep_alive = true;
  /// Send an idempotent request once more if a reused connection ends before any answer.
  bool resend = false;
  Duration timeout = std::chrono::seconds(30);
  std::vector<std::string> source_addresses;  ///< Local ones, taken in turn. Each has its own range of ports.

  std::optional<Proxy> proxy;  ///< For every origin.
  // Where to connect in place of the URL's host, which Host and TLS still name. For the URL's origin only.
  std::string unix_socket;
  std::optional<HostAndPort> connect_to;

  /// Connections go to all of a name's addresses in turn, and not only to the first that answers.
  bool spread_over_addresses = false;
  std::uint64_t first_address_turn = 0;  ///< How many connections the shards before this one open.

  std::shared_ptr<const Protocol> protocol;  ///< Null for HTTP.

  std::string_view protocol_name() const;

  /// The settings for reaching `other`. Unless that has the URL's origin, they lack all that is for that
  /// origin only.
  ClientSettings for_origin(const Url& other) const;

  /// Whether connections go through the proxy by CONNECT. If not, a proxy forwards each request.
  bool tunnels() const { return proxy && (url.tls || http2 || connect_to || proxy->always_tunnels); }
  /// The server's host and port, as this machine or the proxy is to look them up.
  HostAndPort destination() const { return connect_to.value_or(HostAndPort{url.host, url.port}); }
};

/// Settings with names resolved and certificates read. Copy it for each thread.
struct Target {
  /// Blocks. Throws a StartError, or a UsageError for a bad file.
  explicit Target(ClientSettings client_settings);

  /// Why there is no connection, and what to try.
  std::string explain(const std::string& cause, const std::string& detail, int error) const;

  ClientSettings settings;
  std::vector<net::Endpoint> endpoints;  ///< The proxy's, if there is one.
  AddressRotation rotation;              ///< Over `endpoints`.
  std::vector<net::Endpoint> sources;
  std::optional<net::TlsContext> tls;
  std::optional<Forwarding> forwarding;  ///< Set if a proxy forwards each request.
  std::size_t next_source = 0;
};

}  // namespace hello::http
