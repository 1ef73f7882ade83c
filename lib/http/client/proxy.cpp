#include "http/client/proxy.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "http/headers.hpp"
#include "http/url.hpp"

namespace hello::http {

std::string HostAndPort::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

HostAndPort parse_host_and_port(std::string_view text, const HostAndPort& defaults) {
  text = trim(text);
  const std::string_view after_brackets = text.substr(text.rfind(']') + 1);
  const auto colons = std::ranges::count(after_brackets, ':');
  if (text.empty() || text.find_first_of("/@?#") != std::string_view::npos || colons > 1 ||
      text.ends_with(':'))
    throw UsageError("write it like HOST:PORT, with an IPv6 address in brackets");
  const bool has_host = !text.starts_with(':');
  const Url url = parse_url(fmt::format("http://{}{}", has_host ? "" : "HOST", text));
  return {has_host ? url.host : defaults.host, colons == 1 ? url.port : defaults.port};
}

std::string Proxy::authorization_line() const {
  return authorization.empty() ? "" : fmt::format("Proxy-Authorization: {}\r\n", authorization);
}

Proxy parse_proxy(std::string_view text) {
  constexpr const char* kForm =
      "write it like http://HOST:PORT or http://NAME:PASSWORD@HOST:PORT, with any space, /, ? or # in the "
      "password percent-encoded";
  text = trim(text);
  if (text.find("://") != std::string_view::npos && !iequals(text.substr(0, 7), "http://"))
    throw UsageError("only a proxy that is reached by http:// is supported; it carries https:// URLs too");
  if (text.find_first_of(" #") != std::string_view::npos) throw UsageError(kForm);
  Url url;
  try {
    url = parse_url(text);
  } catch (const UsageError&) {
    // That message quotes what was taken for the host, which may be part of the password.
    throw UsageError(kForm);
  }
  if (url.target != "/") throw UsageError(kForm);
  return {{url.host, url.port}, url.credentials.empty() ? "" : basic_authorization(url.credentials)};
}

}  // namespace hello::http
