#pragma once

#include "base/errors.hpp"
#include "base/text.hpp"
#include "server/routes.hpp"

// A test route exists to be loaded: it obeys `?lag=`, `?status=` and `--fault`, and `--noecho` removes it.

namespace hello::server {

inline constexpr std::string_view kOctetStream = "application/octet-stream";

/// Calls `read(name, value)` for each parameter, with both still percent-encoded. Puts the parameter's name
/// in front of any UsageError.
template <typename Read>
void for_each_parameter(std::string_view query, const Read& read) {
  while (!query.empty()) {
    std::string_view value = take_until(query, '&');
    const std::string_view name = take_until(value, '=');
    try {
      read(name, value);
    } catch (const UsageError& error) {
      throw UsageError("?" + std::string(name) + ": " + error.what());
    }
  }
}

/// Applies `lag`, `status` and `server_timing`, or throws a UsageError. Other parameters are ignored, since
/// clients add their own to get past caches.
void apply_test_query(std::string_view query, http::Response& response);

/// Adds `route`, answered by `fill(request, response)`. A UsageError from `fill` is answered with 400.
template <typename Fill>
void add_test_route(Router& router, const RouteContext& context, Route route, Fill fill) {
  if (!context.settings.test_routes) return;
  route.serve = [faults = context.faults, fill = std::move(fill)](http::Exchange& exchange) {
    try {
      apply_test_query(exchange.request().query, exchange.response());
      fill(exchange.request(), exchange.response());
    } catch (const UsageError& error) {
      return exchange.refuse(400, error.what());
    }
    faults->respond(exchange);
  };
  router.add(std::move(route));
}

}  // namespace hello::server
