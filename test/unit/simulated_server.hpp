#pragma once

#include "http/client/target.hpp"
#include "http/server/server_loop.hpp"
#include "simulation/simulation.hpp"

namespace hello {

/// The real HTTP server on a simulation's port 80, with a test's own functions for a handler.
class SimulatedServer {
 public:
  using Route = std::function<void(http::Exchange&)>;

  SimulatedServer(net::Simulation& simulation, Route route, const http::ServerSettings& settings = {},
                  std::uint16_t port = 80)
      : on_request(std::move(route)),
        settings_(settings),
        budget_(settings.max_buffered_size),
        loop_(simulation.make_loop(), 0, settings_, budget_,
              [this](const http::LoopResources&) { return std::make_unique<Handler>(*this); }) {
    simulation.listen(port, [this](const net::IncomingConnection& incoming) { adopt(incoming); });
  }

  void adopt(const net::IncomingConnection& incoming) {
    ++loop_.open_connections;
    loop_.adopt(incoming.accept(loop_.events()), {});
  }

  static http::Target target(http::ClientSettings settings = {}) {
    settings.url = {.host = "127.0.0.1"};
    return http::Target(settings);
  }

  /// Echoes the request's body after `lag`.
  static Route echo(Duration lag = {}) {
    return [lag](http::Exchange& exchange) {
      exchange.response().body = http::Body(exchange.request().body);
      exchange.response().delay = lag;
      exchange.respond();
    };
  }

  http::ServerLoop& loop() { return loop_; }

  Route on_request;
  Route on_header = [](http::Exchange&) {};

 private:
  struct Handler final : http::RequestHandler {
    explicit Handler(SimulatedServer& owner) : server(owner) {}
    void on_header(http::Exchange& exchange) override { server.on_header(exchange); }
    void on_request(http::Exchange& exchange) override { server.on_request(exchange); }

    SimulatedServer& server;
  };

  http::ServerSettings settings_;
  http::MemoryBudget budget_;
  http::ServerLoop loop_;
};

}  // namespace hello
