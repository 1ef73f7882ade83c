#include "server/router.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"

namespace hello::server {
namespace {

bool serves(const Route* route, std::string_view method) {
  if (route == nullptr) return false;
  const auto& methods = route->methods;
  return methods.empty() || std::find(methods.begin(), methods.end(), method) != methods.end();
}

}  // namespace

void Router::add(Route route) {
  if (!route.methods.empty() && serves(&route, "GET")) route.methods.emplace_back("HEAD");
  route.overlays_before = overlays_.size();
  routes_.add(std::move(route));
}

std::span<const Overlay> Router::overlays_before(const Route* route) const {
  return {overlays_.data(), route != nullptr ? route->overlays_before : overlays_.size()};
}

void Router::dispatch(http::Exchange& exchange, const Route* route) const {
  for (const Overlay& overlay : overlays_before(route)) {
    if (overlay.try_serve(exchange)) return;
  }
  serves(route, exchange.request().method) ? route->serve(exchange) : refuse(exchange, route);
}

void Router::refuse(http::Exchange& exchange, const Route* route) const {
  const http::Request& request = exchange.request();
  if (request.method == "CONNECT") return exchange.refuse(501, "this server is not a proxy");
  if (!request.path.starts_with('/'))
    return exchange.refuse(400,
                           fmt::format("the target '{}' does not start with /", printable(request.path)));
  std::string cause;
  if (route == nullptr) {
    cause = fmt::format("there is nothing at {}", printable(request.path));
  } else {
    const std::string allowed = fmt::format("{}", fmt::join(route->methods, ", "));
    exchange.response().headers.add("Allow", allowed);
    cause = fmt::format("{} takes {}, not {}", route->path, allowed, printable(request.method, 20));
  }
  for (const Overlay& overlay : overlays_before(route)) {
    const std::string why = overlay.explain_miss ? overlay.explain_miss(request) : "";
    if (!why.empty()) cause += "; " + why;
  }
  exchange.refuse(route == nullptr ? 404 : 405, cause);
}

void Router::count_and_set_lag(http::Exchange& exchange, const Route* route) {
  if (route != nullptr && route->is_monitoring) return;
  requests_.add();
  if (observer_) [[unlikely]]
    observer_(exchange);
  exchange.response().delay = lag_.draw(random_);
}

Guard::Verdict Router::screen(http::Exchange& exchange, const Route* route) const {
  return route != nullptr && route->is_public ? Guard::Verdict::kAdmitted : guard_.screen(exchange);
}

void Router::on_header(http::Exchange& exchange) {
  const Route* route = routes_.find(exchange.request().path);
  const Guard::Verdict verdict = screen(exchange, route);
  const bool is_admitted = verdict == Guard::Verdict::kAdmitted;
  const bool is_unchecked = verdict == Guard::Verdict::kUnchecked;
  if (route != nullptr && route->open_stream && (is_admitted || is_unchecked) &&
      serves(route, exchange.request().method)) [[unlikely]] {
    count_and_set_lag(exchange, route);
    return is_admitted ? open_stream(exchange, route->open_stream)
                       : open_stream_if_admitted(exchange, route->open_stream, guard_);
  }
  if (is_unchecked) return;
  // An overlay or an observer needs the body, even of a request that no route serves.
  if (is_admitted &&
      (serves(route, exchange.request().method) || !overlays_before(route).empty() || observer_))
    return;
  count_and_set_lag(exchange, route);
  is_admitted ? refuse(exchange, route) : Guard::refuse(exchange, verdict);
}

void Router::on_request(http::Exchange& exchange) {
  const Route* route = routes_.find(exchange.request().path);
  count_and_set_lag(exchange, route);
  switch (const Guard::Verdict verdict = screen(exchange, route)) {
    case Guard::Verdict::kAdmitted:
      return dispatch(exchange, route);
    case Guard::Verdict::kUnchecked:
      return guard_.check(exchange, [this, &exchange, route] { dispatch(exchange, route); });
    default:
      return Guard::refuse(exchange, verdict);
  }
}

}  // namespace hello::server
