#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/counter.hpp"
#include "http/server/exchange.hpp"
#include "server/guard.hpp"
#include "server/lag.hpp"
#include "server/route_table.hpp"

namespace hello::server {

/// A route that looks at the whole request and may decline it, as stubs and a library user's handlers do. It
/// is asked before the routes that were added after it, and about paths that have no route.
struct Overlay {
  /// Either calls `respond`, now or later, and returns true, or leaves the exchange alone and returns false.
  /// The response's delay is already set to the lag.
  std::function<bool(http::Exchange&)> try_serve;
  /// Optional. For a request that nothing serves: why this overlay declined it, as `printable` text, or
  /// nothing. It is added to the 404 or 405.
  std::function<std::string(const http::Request&)> explain_miss;
};

/// Has the guard admit each request, then finds its route, or answers 404 or 405. For one event loop.
class Router final : public http::RequestHandler {
 public:
  Router(Guard guard, Random random, Counter& requests)
      : guard_(guard), random_(random), requests_(requests) {}

  void add(Route route);
  void add_overlay(Overlay overlay) { overlays_.push_back(std::move(overlay)); }

  /// For a route that answers many messages after one request.
  Duration draw_lag() { return lag_.draw(random_); }
  void set_lags(const Lag& lag, Duration between_messages) {
    lag_ = lag;
    message_interval_ = between_messages;
  }
  const Duration& message_interval() const { return message_interval_; }

  /// `observer` sees each request that is counted, before its lag is drawn.
  void set_observer(std::function<void(http::Exchange&)> observer) { observer_ = std::move(observer); }

  /// `observer` sees each exchange that is answered with an error.
  void set_refusal_observer(std::function<void(http::Exchange&)> observer) {
    refusal_observer_ = std::move(observer);
  }

  void on_refusal(http::Exchange& exchange) override {
    if (refusal_observer_) refusal_observer_(exchange);
  }
  void on_header(http::Exchange& exchange) override;
  void on_request(http::Exchange& exchange) override;

 private:
  /// The overlays that are asked before `route`, which is null for a path that has none.
  std::span<const Overlay> overlays_before(const Route* route) const;
  void dispatch(http::Exchange& exchange, const Route* route) const;
  void refuse(http::Exchange& exchange, const Route* route) const;
  void count_and_set_lag(http::Exchange& exchange, const Route* route);
  Guard::Verdict screen(http::Exchange& exchange, const Route* route) const;

  std::vector<Overlay> overlays_;
  Guard guard_;
  std::function<void(http::Exchange&)> observer_;
  std::function<void(http::Exchange&)> refusal_observer_;
  Lag lag_;
  Duration message_interval_{};
  Random random_;
  Counter& requests_;
  RouteTable routes_;
};

}  // namespace hello::server
