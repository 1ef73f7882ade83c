#pragma once

#include <array>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "http/server/exchange.hpp"
#include "server/streamed_request.hpp"

namespace hello::server {

struct Route {
  std::string path;
  bool is_prefix = false;
  std::vector<std::string_view> methods;  ///< Empty for any. GET brings HEAD with it.
  bool is_monitoring = false;             ///< Neither lagged nor counted in `hello_requests_total`.
  bool is_public = false;                 ///< Served without credentials.
  /// Calls `respond`, now or later. The response's delay is already set to the lag.
  std::function<void(http::Exchange&)> serve;
  /// Optional. It takes a request that has a body in place of `serve`, as soon as the header has come.
  StreamOpener open_stream;

  std::size_t overlays_before = 0;  ///< Set by the router: how many overlays were added before this route.
};

/// Finds the route for a path. An exact path costs one comparison or so, however many routes there are.
class RouteTable {
 public:
  void add(Route route) {
    const Route& added = routes_.emplace_back(std::move(route));
    (added.is_prefix ? prefixes_ : exact_[bucket_of(added.path)]).push_back(&added);
  }

  /// The first route with exactly this path, or else the first whose prefix it has, or else null.
  const Route* find(std::string_view path) const {
    for (const Route* route : exact_[bucket_of(path)]) {
      if (path == route->path) return route;
    }
    for (const Route* route : prefixes_) {
      if (path.starts_with(route->path)) return route;
    }
    return nullptr;
  }

 private:
  static constexpr std::size_t kBuckets = 256;

  /// The length and two bytes tell our paths apart well enough, and cost less than hashing all the bytes.
  static std::size_t bucket_of(std::string_view path) {
    if (path.empty()) return 0;
    const std::size_t middle = static_cast<unsigned char>(path[path.size() / 2]);
    const std::size_t last = static_cast<unsigned char>(path.back());
    return (path.size() * 31 + middle * 7 + last) % kBuckets;
  }

  std::deque<Route> routes_;
  std::array<std::vector<const Route*>, kBuckets> exact_;
  std::vector<const Route*> prefixes_;
};

}  // namespace hello::server
