#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/counter.hpp"
#include "http/server/exchange.hpp"
#include "server/guard.hpp"
#include "server/lag.hpp"

namespace hello::server {

struct Route {
  std::string path;
  bool is_prefix = false;
  std::vector<std::string_view> methods;  ///< Empty for any. GET brings HEAD with it.
  bool is_monitoring = false;             ///< Neither lagged nor counted in `hello_requests_total`.
  bool is_public = false;                 ///< Served without credentials.
  /// Calls `respond`, now or later. The response's delay is already set to the lag.
  std::function<void(http::Exchange&)> serve;
};

/// Has the guard admit each request, then finds its route, or answers 404 or 405. For one event loop.
class Router final : public http::RequestHandler {
 public:
  Router(Guard guard, Lag lag, Random random, Counter& requests)
      : guard_(guard), lag_(lag), random_(random), requests_(requests) {}

  void add(Route route);

  void on_header(http::Exchange& exchange) override;
  void on_request(http::Exchange& exchange) override;

 private:
  const Route* find(std::string_view path) const;
  void count_and_set_lag(http::Exchange& exchange, const Route* route);
  Guard::Verdict screen(http::Exchange& exchange, const Route* route) const;

  std::vector<Route> routes_;
  Guard guard_;
  Lag lag_;
  Random random_;
  Counter& requests_;
};

}  // namespace hello::server
