#include "service_table/service_table.hpp"

#include "cli/flag_values.hpp"
#include "collector/collector.hpp"
#include "services/stubs/stubs.hpp"

namespace hello::server {

// Declares a function that adds routes, so that its file needs no header, and makes a service of it.
#define ROUTES(add)                                             \
  routes_only([](Router& router, const RouteContext& context) { \
    extern void add(Router&, const RouteContext&);              \
    add(router, context);                                       \
  })

static std::unique_ptr<Service> stubs_if_any(const Settings& server, const ServiceSettings& settings) {
  if (settings.stubs.empty()) return nullptr;
  const std::string& prefix = settings.collector.path_prefix;
  return for_flag("stubs", [&] {
    return make_stubs(server, settings.stubs,
                      {"/healthz", "/metrics", prefix + "/capabilities", prefix + "/relay-notification"});
  });
}

Services make_services(const Settings& server, const ServiceSettings& settings) {
  // Where two routes have the same path, the first serves it. An overlay is asked before the routes below it.
  std::unique_ptr<Service> table[] = {
      ROUTES(add_whole_server_route),  // OPTIONS *
      ROUTES(add_control_routes),      // /control, /control/requests
      settings.add_own_routes ? routes_only(settings.add_own_routes) : nullptr,
      stubs_if_any(server, settings),
      make_collector(settings.collector, server.http),  // /relay-notification, /capabilities, UDP-Notif
      ROUTES(add_monitoring_routes),                    // /healthz, /metrics
      ROUTES(add_echo_routes),                          // /, /echo
      ROUTES(add_ack_route),                            // /ack
      ROUTES(add_bytes_route),                          // /bytes/N
      ROUTES(add_events_route),                         // /events
      ROUTES(add_websocket_route),                      // /ws
      ROUTES(add_chat_route),                           // /v1/chat/completions
      ROUTES(add_grpc_routes),                          // hello.Echo, health, reflection
      ROUTES(add_httpbin_routes),                       // /get, /post, /status/CODE and the rest of httpbin
  };
  Services services;
  for (std::unique_ptr<Service>& service : table) {
    if (service) services.push_back(std::move(service));
  }
  return services;
}

}  // namespace hello::server
