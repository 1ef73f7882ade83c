#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/clock.hpp"

namespace hello {
class MetricsPage;
}

namespace hello::net {
class Endpoint;
}

namespace hello::server {

class Reloader;
class Router;
struct RouteContext;

/// Something that a server serves. It is shared by all event loops, and outlives their routers.
class Service {
 public:
  virtual ~Service() = default;

  /// Called for each event loop, before the server starts.
  virtual void add_routes(Router& router, const RouteContext& context) = 0;

  /// The port is bound, and no request has been read yet. It may throw.
  virtual void start(const net::Endpoint& /*endpoint*/, Reloader& /*reloader*/) {}

  // From any thread.
  /// Why `/healthz` should fail, as one line, or nothing.
  virtual std::string problem() const { return {}; }
  virtual void add_metrics(MetricsPage& /*page*/) const {}

  /// The server is about to finish its requests in flight.
  virtual void begin_stop(TimePoint /*deadline*/) {}
  /// The loops have stopped. Afterwards no thread of the service may use them, or the memory budget.
  virtual void stop(TimePoint /*deadline*/) {}
};

/// Where two routes have the same path, the earlier service has it.
using Services = std::vector<std::unique_ptr<Service>>;

using AddRoutes = std::function<void(Router&, const RouteContext&)>;

/// A service that has nothing but routes.
std::unique_ptr<Service> routes_only(AddRoutes add_routes);

/// The first problem that any of them has, or nothing.
std::string first_problem(const Services& services);

}  // namespace hello::server
