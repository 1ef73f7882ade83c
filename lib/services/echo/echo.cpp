#include <fmt/format.h>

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

constexpr std::string_view kBytesPrefix = "/bytes/";
constexpr std::uint64_t kMaxBytes = std::uint64_t{1} << 40;

/// The block that /bytes repeats. Its length is prime, so a body that is shifted by any usual buffer size
/// differs from the right one.
std::string_view reproducible_bytes() {
  // Never destroyed, since a server that is someone's static object still answers during exit.
  static const auto& kBlock = *new std::string(Random(0).bytes(262'139));
  return kBlock;
}

void fill_bytes(const http::Request& request, http::Response& response) {
  const std::string_view count = request.path.substr(kBytesPrefix.size());
  const std::uint64_t size = to_unsigned(count).value_or(kMaxBytes + 1);
  if (size > kMaxBytes) {
    throw UsageError(
        fmt::format("'{}' is not a number of bytes from 0 to the limit of {}", printable(count), kMaxBytes));
  }
  response.content_type = kOctetStream;
  response.body = http::Body::repeating(reproducible_bytes(), 0, size);
}

}  // namespace

void add_echo_routes(Router& router, const RouteContext& context) {
  add_test_route(router, context, {.path = "/"}, kEcho);
  add_test_route(router, context, {.path = "/echo"}, kEcho);
}

void add_bytes_route(Router& router, const RouteContext& context) {
  add_test_route(router, context, {.path = std::string(kBytesPrefix), .is_prefix = true, .methods = {"GET"}},
                 fill_bytes);
}

}  // namespace hello::server
