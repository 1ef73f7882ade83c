#include "http/client/cookie_jar.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/text.hpp"
#include "http/headers.hpp"

namespace hello::http {
namespace {

using namespace std::chrono;

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kLongestAttribute = 1024;
constexpr seconds kLongestLife = days(400);

bool domain_matches(std::string_view host, std::string_view domain) {
  if (host.size() <= domain.size()) return iequals(host, domain);
  const bool is_address =
      host.find(':') != std::string_view::npos || kDigits.find(host.back()) < kDigits.size();
  const std::size_t dot = host.size() - domain.size() - 1;
  return !is_address && host[dot] == '.' && iequals(host.substr(dot + 1), domain);
}

/// Nobody can listen in on loopback, so browsers and curl take it for secure.
bool is_loopback(std::string_view host) {
  const bool is_ipv4 = host.find_first_not_of(".0123456789") == std::string_view::npos;
  return is_ipv4 ? host.starts_with("127.") : host == "::1" || domain_matches(host, "localhost");
}

bool path_matches(std::string_view requested, std::string_view path) {
  return requested.starts_with(path) &&
         (requested.size() == path.size() || path.ends_with('/') || requested[path.size()] == '/');
}

bool names_cookie(std::string_view header, std::string_view name_and_sign) {
  while (!header.empty()) {
    if (trim(take_until(header, ';')).starts_with(name_and_sign)) return true;
  }
  return false;
}

struct Attributes {
  std::string_view domain;
  std::string_view path;
  std::optional<seconds> max_age;
  std::string_view expires;
  bool is_secure = false;

  /// Empty for a cookie that lasts as long as its user.
  std::optional<seconds> life() const {
    if (max_age) return max_age;
    const std::optional<sys_seconds> date = parse_cookie_date(expires);
    return date ? std::optional(*date - floor<seconds>(system_clock::now())) : std::nullopt;
  }
};

Attributes read_attributes(std::string_view text) {
  Attributes attributes;
  while (!text.empty()) {
    std::string_view value = take_until(text, ';');
    const std::string_view name = trim(take_until(value, '='));
    value = trim(value);
    if (value.size() > kLongestAttribute) continue;
    if (iequals(name, "Path")) attributes.path = value;
    if (iequals(name, "Secure")) attributes.is_secure = true;
    if (iequals(name, "Expires")) attributes.expires = value;
    if (iequals(name, "Domain") && !value.empty()) attributes.domain = value.substr(value[0] == '.' ? 1 : 0);
    if (!iequals(name, "Max-Age")) continue;
    const std::string_view digits = value.substr(value.starts_with('-') ? 1 : 0);
    if (digits.empty() || digits.find_first_not_of(kDigits) != std::string_view::npos) continue;
    const std::uint64_t age = std::min<std::uint64_t>(to_unsigned(digits).value_or(UINT32_MAX), UINT32_MAX);
    attributes.max_age = seconds(value.starts_with('-') ? 0 : age);
  }
  return attributes;
}

}  // namespace

void CookieJar::store(std::string_view set_cookie, const Place& place, TimePoint now) {
  std::string_view value = take_until(set_cookie, ';');
  if (value.find('=') == std::string_view::npos || !is_field_value(value)) return;
  const std::string_view name = trim(take_until(value, '='));
  value = trim(value);
  if (name.empty() || name.size() + value.size() > kLargestCookie) return;

  const Attributes attributes = read_attributes(set_cookie);
  const std::string_view domain = attributes.domain.empty() ? place.host : attributes.domain;
  const bool is_top_level = domain.find('.') == std::string_view::npos;
  if (is_top_level ? !iequals(place.host, domain) : !domain_matches(place.host, domain)) return;
  std::string_view path = attributes.path;
  if (!path.starts_with('/')) path = place.path.substr(0, std::max<std::size_t>(1, place.path.rfind('/')));
  if (domain.size() + path.size() > 4 * kLongestAttribute) return;

  const std::optional<seconds> life = attributes.life();
  Cookie cookie{.expires = life ? now + std::clamp(*life, seconds(0), kLongestLife) : kNever,
                .is_host_only = attributes.domain.empty() || is_top_level,
                .is_secure = attributes.is_secure};
  std::string& text = cookie.text;
  text.reserve(domain.size() + path.size() + name.size() + 1 + value.size());
  for (const char c : domain) text += to_lower(c);
  cookie.path_at = static_cast<std::uint16_t>(text.size());
  cookie.name_at = static_cast<std::uint16_t>(text.append(path).size());
  cookie.value_at = static_cast<std::uint16_t>(text.append(name).append("=").size());
  text.append(value);
  insert(std::move(cookie), now);
}

void CookieJar::insert(Cookie cookie, TimePoint now) {
  const auto same = std::ranges::find_if(cookies_, [&](const Cookie& old) {
    return old.name_at == cookie.name_at && old.key() == cookie.key();
  });
  if (same != cookies_.end()) {
    cookie.serial = same->serial;
    *same = std::move(cookie);
  } else {
    cookie.serial = next_serial_++;
    const auto has_shorter_path = [&](const Cookie& old) { return old.path().size() < cookie.path().size(); };
    const auto position = std::ranges::find_if(cookies_, has_shorter_path);
    cookies_.insert(position, std::move(cookie));
  }
  std::erase_if(cookies_, [&](const Cookie& each) { return each.expires <= now; });
  if (cookies_.size() > kMostCookies) cookies_.erase(std::ranges::min_element(cookies_, {}, &Cookie::serial));
}

void CookieJar::append_to(std::string& header, const Place& place, TimePoint now) const {
  const std::size_t given = header.size();
  for (const Cookie& cookie : cookies_) {
    if (cookie.expires <= now || (cookie.is_secure && !place.is_secure && !is_loopback(place.host))) continue;
    if (!(cookie.is_host_only ? iequals(place.host, cookie.domain())
                              : domain_matches(place.host, cookie.domain())))
      continue;
    if (!path_matches(place.path, cookie.path())) continue;
    if (names_cookie(std::string_view(header).substr(0, given), cookie.name_and_sign())) continue;
    if (!header.empty()) header += "; ";
    header += cookie.pair();
  }
}

std::optional<std::string_view> CookieJar::find(std::string_view name, TimePoint now) const {
  for (const Cookie& cookie : cookies_) {
    if (cookie.expires > now && cookie.name() == name)
      return std::string_view(cookie.text).substr(cookie.value_at);
  }
  return std::nullopt;
}

void CookieJar::erase(std::string_view name) {
  std::erase_if(cookies_, [&](const Cookie& cookie) { return cookie.name() == name; });
}

std::vector<std::string> CookieJar::values() const {
  std::vector<std::string> all;
  all.reserve(cookies_.size());
  for (const Cookie& cookie : cookies_) all.push_back(cookie.text.substr(cookie.value_at));
  return all;
}

}  // namespace hello::http
