#include "services/httpbin/call.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello::server::httpbin {
namespace {

/// A reply up to this size is about as large as the exchange that holds it, and is not counted.
constexpr std::size_t kUnreserved = 4 * kKiB;
constexpr std::size_t kMostReplyFields = 100;

/// A cookie's value as httpbin writes it: in quotes, with octal escapes, if it holds more than plain
/// characters.
std::string cookie_value(std::string_view value) {
  const auto is_plain = [](char c) { return http::is_token({&c, 1}) || c == '/' || c == '=' || c == ':'; };
  if (std::ranges::all_of(value, is_plain)) return std::string(value);
  std::string quoted = "\"";
  for (const char c : value) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') quoted += '\\';
    quoted +=
        byte < ' ' || byte > '~' || c == ',' || c == ';' ? fmt::format("\\{:03o}", byte) : std::string(1, c);
  }
  return quoted + '"';
}

}  // namespace

void refuse_path(const http::Request& request) {
  throw HttpError{404, fmt::format("there is nothing at {}", printable(request.path))};
}

void Call::reserve(std::size_t total) {
  if (total <= std::max(reserved, kUnreserved)) return;
  if (!exchange.reserve(total - reserved)) throw OverBudget{};
  reserved = total;
}

void Call::send_stored(std::string_view type) {
  response.content_type = type;
  response.body = http::Body(response.storage);
}

void Call::send_status(int status) {
  response.status = status;
  response.content_type = kHtml;
}

void Call::redirect(std::string_view location, int status) {
  add_header("Location", location);
  send_status(status);
}

void Call::add_header(std::string_view name, std::string_view value) {
  if (!http::is_token(name))
    throw UsageError(fmt::format("'{}' cannot be a header's name", printable(name, 60)));
  if (!http::is_field_value(value))
    throw UsageError(
        fmt::format("the value for {} holds a line break or control character", printable(name, 60)));
  if (response.headers.size() >= kMostReplyFields)
    throw UsageError("the reply would have more headers than the limit of 100");
  // HTTP/2 forbids blanks around a value.
  response.headers.add(name, trim(value));
}

void Call::set_cookie(std::string_view name, std::string_view value, bool is_secure) {
  if (!http::is_token(name))
    throw UsageError(fmt::format("'{}' cannot be a cookie's name", printable(name, 60)));
  add_header("Set-Cookie",
             fmt::format("{}={}; {}Path=/", name, cookie_value(value), is_secure ? "Secure; " : ""));
}

std::uint64_t Call::whole_segment(std::size_t index) const {
  const auto number = to_unsigned(segments[index]);
  if (!number) refuse_path(request);
  return *number;
}

double Call::number_arg(std::string_view name, double absent, double least, double most) const {
  const auto text = args.find_in_any_case(name);
  if (!text) return absent;
  const auto number = to_double(trim(*text));
  if (!number || *number < least || *number > most) {
    throw UsageError(
        fmt::format("?{}: '{}' is not a number from {:.0f} to {:.0f}", name, printable(*text), least, most));
  }
  return *number;
}

std::string Call::base_url() const {
  return fmt::format("{}://{}", workspace.tls ? "https" : "http",
                     request.headers.find("Host").value_or("localhost"));
}

std::string Call::random_hex() {
  const std::uint64_t high = workspace.unique.next();
  return fmt::format("{:016x}{:016x}", high, workspace.unique.next());
}

}  // namespace hello::server::httpbin
