#pragma once

#include "../../unit/simulated_server.hpp"
#include "evidence.hpp"

namespace hello::simulation::users {

/// The real HTTP server, with routes that follow a `Script` and add all that they write to the evidence.
class Site {
 public:
  Site(net::Simulation& simulation, Trial& trial);

  net::EventLoop& loop() { return server_.loop().events(); }

 private:
  void on_request(http::Exchange& exchange);
  void on_handshake(http::Exchange& exchange);

  Trial& trial_;
  std::vector<std::uint64_t> open_sockets_;  ///< By group.
  SimulatedServer server_;
};

}  // namespace hello::simulation::users
