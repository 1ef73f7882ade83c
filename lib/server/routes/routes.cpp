#include "server/routes/routes.hpp"

namespace hello::server {

// Declares and calls a function that a file in this folder defines, so that the file needs no header.
#define ROUTES(add)                                 \
  [](Router& router, const RouteContext& context) { \
    extern void add(Router&, const RouteContext&);  \
    add(router, context);                           \
  }

/// A request goes to the first route that matches its path.
constexpr void (*kRoutes[])(Router&, const RouteContext&) = {
    ROUTES(add_collector_routes),   // /relay-notification, /capabilities
    ROUTES(add_echo_routes),        // /, /echo
    ROUTES(add_ack_route),          // /ack
    ROUTES(add_bytes_route),        // /bytes/N
    ROUTES(add_monitoring_routes),  // /healthz, /metrics
};

void add_routes(Router& router, const RouteContext& context) {
  for (const auto add : kRoutes) add(router, context);
}

}  // namespace hello::server
