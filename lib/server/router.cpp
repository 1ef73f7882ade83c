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

void refuse(http::Exchange& exchange, const Route* route) {
  const http::Request& request = exchange.request();
  if (route == nullptr)
    return exchange.refuse(404, fmt::format("there is nothing at {}", printable(request.path)));
  const std::string allowed = fmt::format("{}", fmt::join(route->methods, ", "));
  exchange.response().headers.add("Allow", allowed);
  exchange.refuse(405,
                  fmt::format("{} takes {}, not {}", route->path, allowed, printable(request.method, 20)));
}

void dispatch(http::Exchange& exchange, const Route* route) {
  serves(route, exchange.request().method) ? route->serve(exchange) : refuse(exchange, route);
}

}  // namespace

void Router::add(Route route) {
  if (!route.methods.empty() && serves(&route, "GET")) route.methods.emplace_back("HEAD");
  routes_.push_back(std::move(route));
}

const Route* Router::find(std::string_view path) const {
  for (const Route& route : routes_) {
    if (route.is_prefix ? path.starts_with(route.path) : path == route.path) return &route;
  }
  return nullptr;
}

void Router::count_and_set_lag(http::Exchange& exchange, const Route* route) {
  if (route != nullptr && route->is_monitoring) return;
  requests_.add();
  exchange.response().delay = lag_.draw(random_);
}

Guard::Verdict Router::screen(http::Exchange& exchange, const Route* route) const {
  return route != nullptr && route->is_public ? Guard::Verdict::kAdmitted : guard_.screen(exchange);
}

void Router::on_header(http::Exchange& exchange) {
  const Route* route = find(exchange.request().path);
  const Guard::Verdict verdict = screen(exchange, route);
  const bool is_admitted = verdict == Guard::Verdict::kAdmitted;
  if (verdict == Guard::Verdict::kUnchecked || (is_admitted && serves(route, exchange.request().method)))
    return;
  count_and_set_lag(exchange, route);
  is_admitted ? refuse(exchange, route) : Guard::refuse(exchange, verdict);
}

void Router::on_request(http::Exchange& exchange) {
  const Route* route = find(exchange.request().path);
  count_and_set_lag(exchange, route);
  switch (const Guard::Verdict verdict = screen(exchange, route)) {
    case Guard::Verdict::kAdmitted:
      return dispatch(exchange, route);
    case Guard::Verdict::kUnchecked:
      return guard_.check(exchange, [&exchange, route] { dispatch(exchange, route); });
    default:
      return Guard::refuse(exchange, verdict);
  }
}

}  // namespace hello::server
