#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hello::http {

struct HostAndPort {
  std::string host;  ///< An IPv6 address has no brackets.
  std::uint16_t port = 0;

  /// `example.com:80` or `[::1]:80`.
  std::string text() const;
};

/// Reads `HOST:PORT`, or `HOST` or `:PORT` alone, which take the other part from `defaults`. Throws a
/// UsageError.
HostAndPort parse_host_and_port(std::string_view text, const HostAndPort& defaults);

/// An HTTP proxy.
struct Proxy {
  HostAndPort address;
  std::string authorization;  ///< The value of Proxy-Authorization, or empty.
  /// Use CONNECT for plain HTTP/1.1 too. A proxy that forwards a request drops its Upgrade and replaces its
  /// Host.
  bool always_tunnels = false;

  /// The header line with the credentials, or nothing.
  std::string authorization_line() const;
};

/// Reads `[http://][NAME:PASSWORD@]HOST[:PORT]`. Throws a UsageError, which never repeats the text.
Proxy parse_proxy(std::string_view text);

/// What an HTTP/1.1 request gains when it is sent to a proxy to be forwarded (RFC 9112, 3.2.2).
struct Forwarding {
  std::string origin;  ///< Goes in front of the target: `http://example.com:8080`.
  std::string header_lines;
};

}  // namespace hello::http
