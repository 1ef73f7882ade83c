#include "http/url.hpp"

#include <fmt/format.h>

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/pchars.hpp>
#include <boost/url/url.hpp>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello::http {

namespace urls = boost::urls;

namespace {

[[noreturn]] void refuse_host(std::string_view host_and_port) {
  throw UsageError(fmt::format("'{}' is not a host and port; write a URL like http://localhost:8080/path",
                               printable(host_and_port)));
}

/// Parses a URL or a relative reference as it was typed, without its fragment. Boost.URL takes only what
/// RFC 3986 allows, so all but the host is percent-encoded first, `%` included: decoding a part of the result
/// gives back what was typed.
urls::url parse_reference(std::string_view text) {
  constexpr auto kKept = urls::pchars + urls::grammar::lut_chars("/?") - urls::grammar::lut_chars("@");
  text = text.substr(0, text.find('#'));
  std::string encoded;
  std::string_view host;
  if (const std::size_t slashes = text.find("//");
      slashes == 0 || (slashes == text.find_first_of("/?") && slashes != std::string_view::npos &&
                       text[slashes - 1] == ':')) {
    const std::size_t end = std::min(text.size(), text.find_first_of("/?", slashes + 2));
    const std::size_t at = text.substr(0, end).rfind('@');
    const bool has_credentials = at != std::string_view::npos && at > slashes;
    const std::size_t begin = has_credentials ? at + 1 : slashes + 2;
    host = text.substr(begin, end - begin);
    encoded =
        urls::encode(text.substr(0, has_credentials ? at : begin), kKept) + (has_credentials ? "@" : "");
    encoded += host;
    text.remove_prefix(end);
  }
  encoded += urls::encode(text, kKept);
  const auto parsed = urls::parse_uri_reference(encoded);
  // Boost 1.81 ends the authority early at a port that is no number, and takes the rest for the path.
  if (parsed && std::string_view(parsed->encoded_host_and_port()) == host) return *parsed;
  // What looks like a host and port may then be the start of a password.
  if (text.find('@') != std::string_view::npos)
    throw UsageError("the URL has no valid host; in a password, write / as %2F and ? as %3F");
  refuse_host(host);
}

Url to_url(const urls::url& parsed, std::string (*escape)(std::string_view)) {
  const bool tls = parsed.scheme_id() == urls::scheme::https;
  if (!tls && parsed.scheme_id() != urls::scheme::http) {
    throw UsageError(fmt::format("a URL starts with http:// or https://, not {}://",
                                 printable(std::string(parsed.scheme()))));
  }
  const std::string host(parsed.encoded_host());
  const std::string host_and_port(parsed.encoded_host_and_port());
  if (host.empty()) refuse_host(host_and_port);
  const auto port = parsed.port().empty() ? (tls ? 443 : 80) : to_unsigned(parsed.port()).value_or(0);
  if (port == 0 || port > 65535) {
    throw UsageError(fmt::format("the port in '{}' is not from 1 to 65535", printable(host_and_port)));
  }
  const std::string target = escape(parsed.encoded_target().decode());
  return {.tls = tls,
          .host = parsed.host_type() == urls::host_type::ipv6 ? host.substr(1, host.size() - 2) : host,
          .port = static_cast<std::uint16_t>(port),
          .target = target.starts_with('/') ? target : "/" + target,
          .credentials = percent_decoded(parsed.encoded_userinfo().decode())};
}

}  // namespace

std::string_view query_of(std::string_view target) {
  take_until(target, '?');
  return target;
}

void add_query(std::string& target, std::string_view fields) {
  if (!fields.empty()) target.append(path_of(target) == target ? "?" : "&").append(fields);
}

std::string_view origin_in(std::string_view target) {
  const std::size_t scheme_end = target.starts_with('/') ? std::string_view::npos : target.find("://");
  if (scheme_end == std::string_view::npos) return {};
  return target.substr(0, target.find_first_of("/?", scheme_end + 3));
}

std::string_view Url::path_prefix() const {
  return path().substr(0, path().find_last_not_of('/') + 1);
}

std::string Url::authority() const {
  const std::string name = host.find(':') == std::string::npos ? host : "[" + host + "]";
  return port == (tls ? 443 : 80) ? name : fmt::format("{}:{}", name, port);
}

std::string Url::text() const {
  return fmt::format("{}{}://{}{}", websocket ? "ws" : "http", tls ? "s" : "", authority(), target);
}

bool same_origin(const Url& a, const Url& b) {
  return a.tls == b.tls && a.port == b.port && iequals(a.host, b.host);
}

Url parse_url(std::string_view text) {
  text = trim(text);
  const std::string_view start = text.substr(0, text.find_first_of("/?#"));
  const bool has_scheme = start.ends_with(':') && text.substr(start.size()).starts_with("//");
  return to_url(parse_reference(fmt::format("{}{}", has_scheme ? "" : "http://", text)), escaped_target);
}

Url parse_http_or_websocket_url(std::string_view text) {
  text = trim(text);
  if (!iequals(text.substr(0, 5), "ws://") && !iequals(text.substr(0, 6), "wss://")) return parse_url(text);
  Url url = parse_url(fmt::format("http{}", text.substr(2)));
  url.websocket = true;
  return url;
}

Url resolve_url(const Url& base, std::string_view reference) {
  urls::url resolved;
  urls::resolve(parse_reference(base.text()), parse_reference(trim(reference)), resolved).value();
  // Parsed again, because Boost 1.81 keeps a wrong decoded size after it has removed dot segments.
  Url url = to_url(urls::url(resolved.buffer()), sendable_target);
  // It also keeps each `..` that would climb above the root, which servers refuse and browsers drop.
  while (url.target.starts_with("/../")) url.target.erase(0, 3);
  if (url.path() == "/..") url.set_path("/");
  return url;
}

std::string escaped_target(std::string_view text) {
  constexpr auto kSentAsTyped = urls::pchars + urls::grammar::lut_chars("/?[]");
  // Boost.URL does not allow % in that set.
  std::string escaped;
  for (std::size_t at = 0; (at = text.find('%')) != std::string_view::npos; text.remove_prefix(at + 1))
    escaped.append(urls::encode(text.substr(0, at), kSentAsTyped)).append("%");
  return escaped + urls::encode(text, kSentAsTyped);
}

std::string sendable_target(std::string_view text) {
  std::string target;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    byte > ' ' && byte < 0x7f ? target += c : target += fmt::format("%{:02X}", byte);
  }
  return target;
}

std::string percent_decoded(std::string_view text) {
  const auto encoded = urls::make_pct_string_view(text);
  return encoded ? encoded->decode() : std::string(text);
}

std::string form_encoded(std::string_view text) {
  return urls::encode(text, urls::unreserved_chars);
}

std::string form_decoded(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  return percent_decoded(spaced);
}

}  // namespace hello::http
