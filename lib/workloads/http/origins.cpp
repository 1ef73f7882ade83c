#include "workloads/http/origins.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cli/secrets.hpp"

namespace hello::load {
namespace {

http::Url origin_of(http::Url url) {
  url.target = "/";
  url.credentials.clear();
  return url;
}

}  // namespace

Origins::Origins(const http::Url& target, std::string_view host_header)
    : urls_{origin_of(target)},
      host_headers_{host_header.empty() ? target.authority() : std::string(host_header)} {}

std::size_t Origins::add(const http::Url& url) {
  if (const std::optional<std::size_t> known = find(url)) return *known;
  if (urls_.size() == kMost) throw UsageError("a run may load at most 1,000 origins");
  urls_.push_back(origin_of(url));
  host_headers_.push_back(url.authority());
  return urls_.size() - 1;
}

std::optional<std::size_t> Origins::find(const http::Url& url) const {
  for (std::size_t i = 0; i < urls_.size(); ++i) {
    if (same_origin(url, urls_[i])) return i;
  }
  if (url.tls == urls_[0].tls && is_named_by(url, host_headers_[0])) return 0;
  return std::nullopt;
}

http::Url Origins::resolve_anywhere(const Place& base, std::string_view reference) const {
  http::Url url = urls_[base.origin];
  url.target = base.target;
  return http::resolve_url(url, reference);
}

std::optional<Origins::Place> Origins::resolve(const Place& base, std::string_view reference) const {
  try {
    http::Url url = resolve_anywhere(base, reference);
    const std::optional<std::size_t> origin = find(url);
    return origin ? std::optional(Place{*origin, std::move(url.target)}) : std::nullopt;
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

bool may_leave_origin(std::string_view name, std::string_view value) {
  return !iequals(name, "Host") && !is_secret_name(name) && !holds_secret(value);
}

std::string origin_text(const http::Url& url) {
  http::Url origin = url;
  origin.target.clear();
  return origin.text();
}

bool is_named_by(const http::Url& url, std::string_view host_header) {
  const std::string authority = url.authority();
  return iequals(host_header, authority) || iequals(host_header, fmt::format("{}:{}", authority, url.port));
}

}  // namespace hello::load
