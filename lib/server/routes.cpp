#include "server/routes.hpp"

namespace hello::server {

// Declares and calls a function that a file in this folder defines, so that the file needs no header.
#define ROUTES(add)                                 \
  [](Router& router, const RouteContext& context) { \
    extern void add(Router&, const RouteContext&);  \
    add(router, context);                           \
  }

static void add_own_routes(Router& router, const RouteContext& context) {
  if (context.settings.add_own_routes) context.settings.add_own_routes(router, context);
}

/// Where two routes have the same path, the first serves it. An overlay is asked before the routes below it.
constexpr void (*kRoutes[])(Router&, const RouteContext&) = {
    ROUTES(add_whole_server_route),  // OPTIONS *
    ROUTES(add_control_routes),      // /control, /control/requests
    add_own_routes,
    ROUTES(add_collector_routes),   // /relay-notification, /capabilities
    ROUTES(add_monitoring_routes),  // /healthz, /metrics
    ROUTES(add_stubs),              // --stubs
    ROUTES(add_echo_routes),        // /, /echo
    ROUTES(add_ack_route),          // /ack
    ROUTES(add_bytes_route),        // /bytes/N
    ROUTES(add_events_route),       // /events
    ROUTES(add_websocket_route),    // /ws
    ROUTES(add_chat_route),         // /v1/chat/completions
    ROUTES(add_grpc_routes),        // hello.Echo, health, reflection
    ROUTES(add_httpbin_routes),     // /get, /post, /status/CODE and the rest of httpbin
};

void add_routes(Router& router, const RouteContext& context) {
  for (const auto add : kRoutes) add(router, context);
}

}  // namespace hello::server
