#include "server/test_routes.hpp"

#include <fmt/compile.h>

#include "base/errors.hpp"
#include "base/sha256.hpp"
#include "base/text.hpp"
#include "http/url.hpp"

namespace hello::server {
namespace {

constexpr std::string_view kBytesPrefix = "/bytes/";
constexpr std::string_view kOpaqueType = "application/octet-stream";
constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 40;

/// The block that /bytes repeats. Its length is prime, so that no misplaced buffer's worth can go unnoticed.
std::string_view reproducible_bytes() {
  // Never destroyed, since a server that is someone's static object still answers during exit.
  static const auto& kBlock = *new std::string(Random(0).bytes(262'139));
  return kBlock;
}

/// Only types that no browser runs are sent back.
std::string_view harmless_type(const http::Request& request) {
  std::string_view asked = request.headers.find("Content-Type").value_or("");
  asked = trim(take_until(asked, ';'));
  for (const std::string_view type : {"application/json", "application/cbor", "text/plain"}) {
    if (iequals(asked, type)) return type;
  }
  return kOpaqueType;
}

int parse_status(std::string_view text) {
  const std::uint64_t status = to_unsigned(text).value_or(0);
  if (status < 200 || status > 599)
    throw UsageError(fmt::format("'{}' is not from 200 to 599", printable(text)));
  return static_cast<int>(status);
}

/// Other parameters are ignored, since clients add their own to get past caches.
void apply_query(std::string_view query, http::Response& response) {
  while (!query.empty()) {
    std::string_view value = take_until(query, '&');
    const std::string_view name = take_until(value, '=');
    try {
      if (name == "lag") response.delay = parse_mean_lag(http::percent_decoded(value));
      if (name == "status") response.status = parse_status(http::percent_decoded(value));
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("?{}: {}", name, error.what()));
    }
  }
}

/// Each `fill` function throws a UsageError if the request makes no sense.
class TestRoutes {
 public:
  using Fill = void (TestRoutes::*)(const http::Request&, http::Response&);

  explicit TestRoutes(const FaultInjector& faults) : faults_(faults) {}

  void serve(http::Exchange& exchange, Fill fill) {
    try {
      apply_query(exchange.request().query, exchange.response());
      (this->*fill)(exchange.request(), exchange.response());
    } catch (const UsageError& error) {
      return exchange.refuse(400, error.what());
    }
    faults_.respond(exchange);
  }

  void fill_echo(const http::Request& request, http::Response& response) {
    if (request.body.empty() && (request.method == "GET" || request.method == "HEAD")) {
      response.content_type = "text/plain";
      response.body = http::Body("Hello, world!\n");
      return;
    }
    response.content_type = harmless_type(request);
    response.headers.add("X-Content-Type-Options", "nosniff");
    response.body = http::Body(request.body);
  }

  void fill_ack(const http::Request& request, http::Response& response) {
    hash_.update(request.body);
    const Sha256::Hex digest = hash_.finish();
    fmt::format_to(std::back_inserter(response.storage), FMT_COMPILE(R"({{"bytes":{},"sha256":"{}"}})"),
                   request.body.size(), std::string_view(digest.data(), digest.size()));
    response.content_type = "application/json";
    response.body = http::Body(response.storage);
  }

  void fill_bytes(const http::Request& request, http::Response& response) {
    const std::string_view count = request.path.substr(kBytesPrefix.size());
    const std::uint64_t size = to_unsigned(count).value_or(kMostBytes + 1);
    if (size > kMostBytes) {
      throw UsageError(fmt::format("'{}' is not a number of bytes from 0 to the limit of {}",
                                   printable(count), kMostBytes));
    }
    response.content_type = kOpaqueType;
    response.body = http::Body::repeating(reproducible_bytes(), 0, size);
  }

 private:
  FaultInjector faults_;
  Sha256 hash_;
};

}  // namespace

void add_test_routes(Router& router, const FaultInjector& faults) {
  const auto routes = std::make_shared<TestRoutes>(faults);
  const auto with = [&](TestRoutes::Fill fill) {
    return [routes, fill](http::Exchange& exchange) { routes->serve(exchange, fill); };
  };
  router.add({.path = "/", .serve = with(&TestRoutes::fill_echo)});
  router.add({.path = "/echo", .serve = with(&TestRoutes::fill_echo)});
  router.add({.path = "/ack", .methods = {"POST"}, .serve = with(&TestRoutes::fill_ack)});
  router.add({.path = std::string(kBytesPrefix),
              .is_prefix = true,
              .methods = {"GET"},
              .serve = with(&TestRoutes::fill_bytes)});
}

}  // namespace hello::server
