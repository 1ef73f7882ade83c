#include "http/url.hpp"

#include <fmt/format.h>

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/pchars.hpp>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello::http {

namespace urls = boost::urls;

std::string Url::authority() const {
  const std::string name = host.find(':') == std::string::npos ? host : "[" + host + "]";
  return port == (tls ? 443 : 80) ? name : fmt::format("{}:{}", name, port);
}

std::string Url::text() const {
  return fmt::format("{}://{}{}", tls ? "https" : "http", authority(), target);
}

Url parse_url(std::string_view text) {
  std::string_view rest = trim(text);
  rest = rest.substr(0, rest.find('#'));
  Url url;
  if (const std::size_t end = rest.find("://");
      end != std::string_view::npos && rest.find_first_of("/?") > end) {
    url.tls = iequals(rest.substr(0, end), "https");
    if (!url.tls && !iequals(rest.substr(0, end), "http")) {
      throw UsageError(
          fmt::format("a URL starts with http:// or https://, not {}://", printable(rest.substr(0, end))));
    }
    rest.remove_prefix(end + 3);
  }
  std::string_view authority = rest.substr(0, rest.find_first_of("/?"));
  rest.remove_prefix(authority.size());
  if (const std::size_t at = authority.rfind('@'); at != std::string_view::npos) {
    url.credentials = percent_decoded(authority.substr(0, at));
    authority.remove_prefix(at + 1);
  }

  const auto parsed = urls::parse_authority(authority);
  if (!parsed || parsed->encoded_host().empty()) {
    throw UsageError(fmt::format("'{}' is not a host and port; write a URL like http://localhost:8080/path",
                                 printable(authority)));
  }
  const bool is_v6 = parsed->host_type() == urls::host_type::ipv6;
  const std::string host(parsed->encoded_host());
  url.host = is_v6 ? host.substr(1, host.size() - 2) : host;
  const auto port = parsed->port().empty() ? (url.tls ? 443 : 80) : to_unsigned(parsed->port()).value_or(0);
  if (port == 0 || port > 65535) {
    throw UsageError(fmt::format("the port in '{}' is not from 1 to 65535", printable(authority)));
  }
  url.port = static_cast<std::uint16_t>(port);

  if (rest.starts_with('/')) url.target.clear();
  url.target += escaped_target(rest);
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

std::string percent_decoded(std::string_view text) {
  const auto encoded = urls::make_pct_string_view(text);
  return encoded ? encoded->decode() : std::string(text);
}

}  // namespace hello::http
