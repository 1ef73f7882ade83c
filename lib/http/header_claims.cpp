#include "http/header_claims.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "http/url.hpp"

namespace hello::http {
namespace {

template <typename Value>
void claim(std::optional<Value>& slot, std::string_view name, Value value) {
  if (slot && *slot != value) throw UsageError(fmt::format("{} is given twice, with different values", name));
  slot = std::move(value);
}

void take_pseudo_header(HeaderClaims& claims, const std::string& name, std::string_view value) {
  if (value.empty()) throw UsageError(fmt::format("{} has no value", printable(name)));
  if (name == ":scheme") return claim(claims.scheme, name, to_lower(value));
  if (name == ":authority") return claim(claims.authority, name, std::string(value));
  if (name == ":path") return claim(claims.path, name, std::string(value));
  if (name != ":method")
    throw UsageError(
        fmt::format("a request has :method, :scheme, :authority and :path, but no {}", printable(name)));
  if (!is_token(value)) throw UsageError("write :method like GET or POST");
  claim(claims.method, name, std::string(usual_spelling(value)));
}

/// Returns the options other than `close`, which the codec writes.
std::optional<std::string> take_connection(HeaderClaims& claims, std::string_view value) {
  std::string others;
  for (const std::string_view option : split(value, ',')) {
    claims.keep_alive = claims.keep_alive || iequals(option, "keep-alive");
    if (iequals(option, "close")) {
      claims.close = true;
    } else if (!option.empty()) {
      others.append(others.empty() ? "" : ", ").append(option);
    }
  }
  if (claims.close && claims.keep_alive)
    throw UsageError("Connection says both close and keep-alive: give one");
  return others.empty() ? std::nullopt : std::optional(others);
}

}  // namespace

bool is_pasted_header_name(std::string_view name) {
  return is_token(name.substr(name.starts_with(':') ? 1 : 0));
}

std::optional<std::string> HeaderClaims::take(std::string_view name, std::string_view value) {
  if (!is_field_value(value))
    throw UsageError(fmt::format("the value of {} holds a line break or control character", name));
  if (iequals(name, "Connection")) return take_connection(*this, value);
  if (name.starts_with(':')) {
    take_pseudo_header(*this, to_lower(name), value);
  } else if (iequals(name, "Content-Length")) {
    const std::optional<std::uint64_t> length = to_unsigned(value);
    if (!length) throw UsageError("Content-Length is not a number of bytes; correct it, or leave it out");
    claim(content_length, "Content-Length", *length);
  } else if (iequals(name, "Transfer-Encoding")) {
    if (!iequals(value, "chunked") && !iequals(value, "identity"))
      throw UsageError("Transfer-Encoding can only be chunked; for a compressed body, use Content-Encoding");
    chunked = chunked || iequals(value, "chunked");
  } else {
    return std::string(value);
  }
  if (chunked && content_length)
    throw UsageError("Content-Length and Transfer-Encoding: chunked contradict each other: give one");
  return std::nullopt;
}

void HeaderClaims::check_length(std::optional<std::uint64_t> body_size) const {
  if (!content_length || content_length == body_size) return;
  if (!body_size)
    throw UsageError(
        "leave out Content-Length: the body's size is not known before the run, and the right one is sent");
  throw UsageError(
      fmt::format("Content-Length says {}, but the body has {} bytes; leave out Content-Length, and the "
                  "right one is sent",
                  *content_length, *body_size));
}

void HeaderClaims::check_url(bool tls, std::optional<std::string_view> target) const {
  const std::string_view actual = tls ? "https" : "http";
  if (scheme && *scheme != actual)
    throw UsageError(
        fmt::format(":scheme says {}, but the URL's is {}; change one", printable(*scheme, 20), actual));
  if (!path) return;
  if (!target) throw UsageError("leave out :path: the path is not known before the run");
  if (escaped_target(*path) != escaped_target(*target))
    throw UsageError(
        ":path differs from the request's path and query; make them the same, or leave out :path");
}

std::string HeaderClaims::choose_method(std::string_view given) const {
  if (method && !given.empty() && *method != given)
    throw UsageError(fmt::format(":method says {}, but the method is {}; give one", *method, given));
  return method.value_or(std::string(given));
}

BodyFraming HeaderClaims::framing() const {
  if (chunked) return BodyFraming::kChunked;
  return content_length == 0U ? BodyFraming::kLength : BodyFraming::kUsual;
}

}  // namespace hello::http
