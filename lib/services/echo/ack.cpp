#include <fmt/compile.h>

#include "base/sha256.hpp"
#include "server/test_route.hpp"

namespace hello::server {

/// Answers with the size and the SHA-256 of the request's body.
void add_ack_route(Router& router, const RouteContext& context) {
  const auto fill = [hash = std::make_shared<Sha256>()](const http::Request& request,
                                                        http::Response& response) {
    hash->update(request.body);
    const Sha256::Hex digest = hash->finish();
    fmt::format_to(std::back_inserter(response.storage), FMT_COMPILE(R"({{"bytes":{},"sha256":"{}"}})"),
                   request.body.size(), std::string_view(digest.data(), digest.size()));
    response.content_type = "application/json";
    response.body = http::Body(response.storage);
  };
  add_test_route(router, context, {.path = "/ack", .methods = {"POST"}}, fill);
}

}  // namespace hello::server
