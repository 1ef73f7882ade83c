#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"

namespace hello::http {

/// One user's cookies, by RFC 6265. It knows no public suffixes, and only refuses a top-level `Domain`.
class CookieJar {
 public:
  /// Past this many, the oldest cookie goes.
  static constexpr std::size_t kMostCookies = 180;
  /// A cookie whose name and value are longer together is ignored, as browsers do.
  static constexpr std::size_t kLargestCookie = 4096;

  /// Where a request goes. Ports do not count.
  struct Place {
    std::string_view host;
    std::string_view path;  ///< Without the query.
    bool is_secure = false;
  };

  /// Takes the value of one `Set-Cookie` field from the response to a request to `place`.
  void store(std::string_view set_cookie, const Place& place, TimePoint now);

  /// Adds the cookies for a request to `place` to `header`, the value of `Cookie`. Those that the header
  /// already names are left out.
  void append_to(std::string& header, const Place& place, TimePoint now) const;

  std::vector<std::string> values() const;

  // These take no notice of a cookie's domain and path.
  std::optional<std::string_view> find(std::string_view name, TimePoint now) const;
  void erase(std::string_view name);

 private:
  /// Its texts share one allocation, since a run may hold many thousands of jars.
  struct Cookie {
    std::string_view domain() const { return std::string_view(text).substr(0, path_at); }
    std::string_view path() const { return std::string_view(text).substr(path_at, name_at - path_at); }
    std::string_view name_and_sign() const { return pair().substr(0, value_at - name_at); }
    std::string_view name() const { return pair().substr(0, value_at - name_at - 1); }
    std::string_view pair() const { return std::string_view(text).substr(name_at); }
    std::string_view key() const { return std::string_view(text).substr(0, value_at); }

    std::string text;  ///< The domain, the path, and `name=value`.
    TimePoint expires;
    std::uint32_t serial;  ///< Orders cookies by when they were first set.
    std::uint16_t path_at;
    std::uint16_t name_at;
    std::uint16_t value_at;
    bool is_host_only;
    bool is_secure;
  };

  void insert(Cookie cookie, TimePoint now);

  std::vector<Cookie> cookies_;  ///< In the order of sending: the longest paths first, then the oldest.
  std::uint32_t next_serial_ = 0;
};

/// Reads the date of `Expires`, in any of the forms that RFC 6265, 5.1.1 allows.
std::optional<std::chrono::sys_seconds> parse_cookie_date(std::string_view text);

}  // namespace hello::http
