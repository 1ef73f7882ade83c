#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hello::http {

/// The parts of a request's target, without the `?` between them.
inline std::string_view path_of(std::string_view target) {
  return target.substr(0, target.find('?'));
}
std::string_view query_of(std::string_view target);

/// Adds encoded fields to the target's query. Empty `fields` change nothing.
void add_query(std::string& target, std::string_view fields);

/// The `http://host` of a target in absolute form, and otherwise empty.
std::string_view origin_in(std::string_view target);

struct Url {
  bool tls = false;
  std::string host;  ///< An IPv6 address has no brackets.
  std::uint16_t port = 80;
  std::string target = "/";  ///< Path and query, percent-encoded.
  std::string credentials;   ///< `user:password`, decoded, or empty.
  bool websocket = false;    ///< The scheme is ws or wss.

  std::string_view path() const { return path_of(target); }
  std::string_view query() const { return query_of(target); }
  /// The path without its final slashes, to go before another path.
  std::string_view path_prefix() const;
  /// Keeps the query.
  void set_path(std::string_view encoded) { target.replace(0, path().size(), encoded); }

  /// The value of the Host header: with the port, unless it is the scheme's own.
  std::string authority() const;

  /// Without the credentials.
  std::string text() const;
};

/// Whether both have the same host, in any letter case, the same port, and TLS or none.
bool same_origin(const Url& a, const Url& b);

/// Reads an http or https URL as people type it: `host:port/path` means http, and characters that a path or
/// query cannot hold are escaped. Throws a UsageError.
Url parse_url(std::string_view text);

/// The same, but it also takes ws:// and wss://.
Url parse_http_or_websocket_url(std::string_view text);

/// Resolves `reference` against `base` as a browser resolves a link (RFC 3986, 5.2). The result has only the
/// credentials that `reference` spells out. A server may have signed its link, so only blanks and bytes
/// outside ASCII are escaped. Throws a UsageError unless it is an http or https URL.
Url resolve_url(const Url& base, std::string_view reference);

/// Escapes what a path and query cannot hold. What is already escaped stays so.
std::string escaped_target(std::string_view text);

/// Escapes only what a request line cannot hold: blanks, control characters and bytes outside ASCII.
std::string sendable_target(std::string_view text);

/// Undoes percent-encoding. Text that is not validly encoded is returned as it is.
std::string percent_decoded(std::string_view text);

// A name or value of a form or a query, and the reverse.
std::string form_encoded(std::string_view text);
std::string form_decoded(std::string_view text);

}  // namespace hello::http
