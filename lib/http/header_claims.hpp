#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "http/client/call.hpp"

namespace hello::http {

/// What a request's headers say about things that the client writes itself: the framing of the body, the end
/// of the connection, and HTTP/2's pseudo-headers. Users paste such headers from browsers and other tools.
/// They are never sent as typed: the request is made to agree with them, or they are refused as false.
///
/// Every failure is a UsageError that repeats no path or other value that may hold a secret.
struct HeaderClaims {
  /// Notes what a header claims. Returns the value to send for it as an ordinary header, if any. `:authority`
  /// is left to the caller, which sends it as Host.
  std::optional<std::string> take(std::string_view name, std::string_view value);

  /// Throws unless Content-Length is absent or equals `body_size`, which is empty if the size varies.
  void check_length(std::optional<std::uint64_t> body_size) const;
  /// Throws unless `:scheme` and `:path` are absent or agree with the request's. `target` is empty if it
  /// varies.
  void check_url(bool tls, std::optional<std::string_view> target) const;
  /// The method to use: `given`, which must agree with `:method`, or else that. Empty if there is neither.
  std::string choose_method(std::string_view given) const;

  BodyFraming framing() const;

  std::optional<std::uint64_t> content_length;
  bool chunked = false;
  bool close = false;
  bool keep_alive = false;
  std::optional<std::string> method;
  std::optional<std::string> scheme;
  std::optional<std::string> authority;
  std::optional<std::string> path;
};

/// Whether `name` is a token, or a pseudo-header's: a colon and a token.
bool is_pasted_header_name(std::string_view name);

}  // namespace hello::http
