#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.hpp"
#include "http/server/exchange.hpp"
#include "server/fields.hpp"
#include "services/echo/dribble.hpp"
#include "services/http_error.hpp"

namespace hello::server::httpbin {

inline constexpr std::string_view kHtml = "text/html; charset=utf-8";
inline constexpr std::string_view kPlainText = "text/plain; charset=utf-8";

/// What httpbin's routes share on one event loop. It is reused, so that a small request allocates nothing.
struct Workspace {
  bool tls = false;
  bool allows_cors = true;
  Random choices{0};  ///< Follows `--seed`.
  Random unique{0};   ///< Differs on every start, for UUIDs and nonces.
  Fields args;
  Fields fields;  ///< For whatever is being read: headers, cookies or a form.
  Fields files;
  std::vector<std::string> segments;
};

/// Ends a call that the memory budget has already answered with 503.
struct OverBudget {};

/// One request to one of httpbin's routes, and the reply that is being made for it.
struct Call {
  http::Exchange& exchange;
  const http::Request& request;
  http::Response& response;
  Workspace& workspace;
  const Fields& args;                        ///< The query.
  const std::vector<std::string>& segments;  ///< The decoded parts of the path after the route's own.
  std::optional<Dribble> dribble{};          ///< Set to send the body in pieces.
  std::size_t reserved = 0;

  /// Has the memory budget cover `total` bytes for the reply, or throws OverBudget.
  void reserve(std::size_t total);

  /// Makes `response.storage` the body.
  void send_stored(std::string_view type);
  void send_json() { send_stored("application/json"); }
  /// A status with no body.
  void send_status(int status);
  void redirect(std::string_view location, int status = 302);

  /// Adds a field that holds text from the request. Throws a UsageError if it could not stand as one field.
  void add_header(std::string_view name, std::string_view value);
  void set_cookie(std::string_view name, std::string_view value, bool is_secure = false);

  /// A segment as a whole number. Anything else is a 404, since the route does not exist for it.
  std::uint64_t whole_segment(std::size_t index) const;
  /// A query parameter as a number from `least` to `most`, or a UsageError.
  double number_arg(std::string_view name, double absent, double least, double most) const;

  /// The scheme and host, as in `http://localhost:8080`.
  std::string base_url() const;
  /// 32 random hexadecimal digits.
  std::string random_hex();
};

[[noreturn]] void refuse_path(const http::Request& request);

}  // namespace hello::server::httpbin
