#include "server/service.hpp"

#include <utility>

namespace hello::server {

std::unique_ptr<Service> routes_only(AddRoutes add_routes) {
  struct RoutesOnly final : Service {
    explicit RoutesOnly(AddRoutes function) : add(std::move(function)) {}
    void add_routes(Router& router, const RouteContext& context) override { add(router, context); }
    AddRoutes add;
  };
  return std::make_unique<RoutesOnly>(std::move(add_routes));
}

std::string first_problem(const Services& services) {
  for (const auto& service : services) {
    if (std::string problem = service->problem(); !problem.empty()) return problem;
  }
  return {};
}

}  // namespace hello::server
