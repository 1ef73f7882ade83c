#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "http/url.hpp"

namespace hello::load {

/// The origins (scheme, host and port) that the user named, which are the only ones that a run may load.
/// Number 0 is the target.
class Origins {
 public:
  static constexpr std::size_t kMost = 1000;

  /// A URL on one of them.
  struct Place {
    std::size_t origin = 0;
    std::string target;  ///< Path and query.
  };

  Origins() : Origins(http::Url()) {}
  /// `host_header`, if the user gave one, is a second name of the target.
  explicit Origins(const http::Url& target, std::string_view host_header = {});

  /// Returns the number of `url`'s origin, which is added if it is new. Throws a UsageError past `kMost`.
  std::size_t add(const http::Url& url);
  std::optional<std::size_t> find(const http::Url& url) const;

  /// Where `reference` leads from `base`. Empty if that is no URL, or on no named origin.
  std::optional<Place> resolve(const Place& base, std::string_view reference) const;
  /// The same, on any origin. Throws a UsageError.
  http::Url resolve_anywhere(const Place& base, std::string_view reference) const;

  std::size_t size() const { return urls_.size(); }
  /// Its target is `/`, and it has no credentials.
  const http::Url& operator[](std::size_t origin) const { return urls_[origin]; }
  /// The value of Host in a request to it.
  const std::string& host_header(std::size_t origin) const { return host_headers_[origin]; }

 private:
  std::vector<http::Url> urls_;
  std::vector<std::string> host_headers_;
};

/// Whether a header that was meant for one origin may go to another. Host and credentials may not.
bool may_leave_origin(std::string_view name, std::string_view value);

/// Such as `https://example.com:8443`.
std::string origin_text(const http::Url& url);

/// Whether the value of a Host header names `url`'s host and port.
bool is_named_by(const http::Url& url, std::string_view host_header);

}  // namespace hello::load
