#include "server/routes.hpp"

namespace hello::server {

/// `OPTIONS *` asks about the server as a whole (RFC 9110, 9.3.7). Proxies send it as a health check.
void add_whole_server_route(Router& router, const RouteContext&) {
  router.add({.path = "*", .serve = [](http::Exchange& exchange) {
                if (exchange.request().method != "OPTIONS")
                  return exchange.refuse(400, "only OPTIONS may have the target *");
                exchange.response().headers.add("Allow", "GET, HEAD, POST, PUT, PATCH, DELETE, OPTIONS");
                exchange.respond();
              }});
}

}  // namespace hello::server
