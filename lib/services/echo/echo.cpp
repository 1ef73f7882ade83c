#include "base/text.hpp"
#include "server/test_route.hpp"

namespace hello::server {
namespace {

/// The request's own type, if no browser would run a body of that type as a page or a script.
std::string_view harmless_type(const http::Request& request) {
  std::string_view asked = request.headers.find("Content-Type").value_or("");
  asked = trim(take_until(asked, ';'));
  for (const std::string_view type : {"application/json", "application/cbor", "text/plain"}) {
    if (iequals(asked, type)) return type;
  }
  return kOctetStream;
}

constexpr auto kEcho = [](const http::Request& request, http::Response& response) {
  if (request.body.empty() && (request.method == "GET" || request.method == "HEAD")) {
    response.content_type = "text/plain";
    response.body = http::Body("Hello, world!\n");
    return;
  }
  response.content_type = harmless_type(request);
  response.headers.add("X-Content-Type-Options", "nosniff");
  response.body = http::Body(request.body);
};

}  // namespace

void add_echo_routes(Router& router, const RouteContext& context) {
  add_test_route(router, context, {.path = "/"}, kEcho);
  add_test_route(router, context, {.path = "/echo"}, kEcho);
}

}  // namespace hello::server
