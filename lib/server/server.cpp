#include "server/server.hpp"

#include <fmt/core.h>
#include <glog/logging.h>

#include "server/test_routes.hpp"

namespace hello::server {

Server::Server(Settings settings)
    : settings_(std::move(settings)),
      counters_(settings_.http.threads),
      http_(settings_.http, [this](const http::LoopResources& resources) { return make_router(resources); }) {
  http_.start();
}

std::unique_ptr<Router> Server::make_router(const http::LoopResources& resources) {
  LoopCounters& counters = counters_[resources.index];
  Random seeds(settings_.seed, resources.index);
  auto router = std::make_unique<Router>(settings_.lag, Random(seeds.next()), counters.requests);
  if (settings_.test_routes) {
    add_test_routes(*router, {settings_.faults, Random(seeds.next()), resources.memory, counters.faults});
  }
  add_monitoring_routes(*router);
  return router;
}

void Server::add_monitoring_routes(Router& router) {
  router.add(
      {.path = "/healthz", .methods = {"GET"}, .is_monitoring = true, .serve = [](http::Exchange& exchange) {
         exchange.response().content_type = "text/plain";
         exchange.response().body = http::Body("ok\n");
         exchange.respond();
       }});
  router.add({.path = "/metrics",
              .methods = {"GET"},
              .is_monitoring = true,
              .serve = [this](http::Exchange& exchange) {
                http::Response& response = exchange.response();
                response.content_type = "text/plain; version=0.0.4";
                response.storage = render_metrics(counters_, http_.figures());
                response.body = http::Body(response.storage);
                exchange.respond();
              }});
}

std::string Server::url() const {
  return fmt::format("{}://{}", settings_.http.tls ? "https" : "http", endpoint().text());
}

void Server::reload() {
  try {
    http_.reload_tls();
  } catch (const std::exception& error) {
    LOG(ERROR) << "Keeping the old certificates: " << error.what();
  }
}

void Server::shut_down() {
  if (const std::uint64_t cut = http_.shut_down(settings_.drain_timeout)) {
    LOG(WARNING) << cut << " connections were still busy at the end of --drain_timeout.";
  }
}

}  // namespace hello::server
