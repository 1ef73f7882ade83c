// grpc.health.v1.Health, which says what /healthz does.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "grpc/fields.hpp"
#include "grpc/services.hpp"
#include "services/grpc/call.hpp"

namespace hello::server::grpc {
namespace {

enum class Health : std::uint8_t { kServing = 1, kNotServing = 2, kServiceUnknown = 3 };

std::string_view service_of(const Call& call) {
  return http::grpc::bytes_field(call.message, 1);
}

/// An empty name stands for the whole server.
Health health_of(std::string_view service, const RouteContext& context) {
  const bool is_echo = service == http::grpc::echo::kService && context.settings.test_routes;
  if (!service.empty() && !is_echo) return Health::kServiceUnknown;
  const bool has_problem = !is_echo && !first_problem(context.services).empty();
  return has_problem || context.http.is_shutting_down() ? Health::kNotServing : Health::kServing;
}

std::string reply_body(Health health) {
  std::string body;
  http::grpc::append_message(body,
                             http::grpc::FieldWriter().add(1, static_cast<std::uint64_t>(health)).message);
  return body;
}

void serve_check(http::Exchange& exchange, const RouteContext& context) {
  const std::optional<Call> call = read_call(exchange, context.loop);
  if (!call) return;
  const Health health = health_of(service_of(*call), context);
  if (health == Health::kServiceUnknown) {
    return end_call(exchange, Code::kNotFound,
                    fmt::format("there is no service '{}'", printable(service_of(*call))));
  }
  http::Response& response = exchange.response();
  response.storage = reply_body(health);
  response.body = http::Body(response.storage);
  response.trailers.add(http::grpc::kStatusField, "0");
  exchange.respond();
}

/// Sends the health at once, and again whenever it has changed.
class Watch final : public http::StreamHandler {
 public:
  Watch(http::Exchange& exchange, const RouteContext& context, const Call& call)
      : exchange_(exchange), context_(context), call_(call), tick_(context.loop, [this] { report(); }) {}

  void on_writable() override { report(); }

 private:
  void report() {
    tick_.cancel();
    const bool is_last = context_.http.is_shutting_down();
    if (const Health health = health_of(service_of(call_), context_); health != reported_) {
      reported_ = health;
      exchange_.write(reply_body(health));
    }
    if (is_last) return end_stream(exchange_, Code::kUnavailable, kShuttingDown);
    const TimePoint now = context_.loop.now();
    if (now >= call_.deadline) return end_stream(exchange_, Code::kDeadlineExceeded, kTimedOut);
    tick_.start_at(std::min<TimePoint>(now + kWaitingStreamTick, call_.deadline));
  }

  http::Exchange& exchange_;
  const RouteContext& context_;
  Call call_;
  std::optional<Health> reported_;
  net::Timer tick_;
};

}  // namespace

void add_health_service(Router& router, const RouteContext& context) {
  router.add({.path = "/grpc.health.v1.Health/Check",
              .methods = {"POST"},
              .is_monitoring = true,
              .is_public = true,
              .serve = [context](http::Exchange& exchange) { serve_check(exchange, context); }});
  // A watch holds its connection for as long as it likes, so it needs credentials.
  router.add({.path = "/grpc.health.v1.Health/Watch",
              .methods = {"POST"},
              .is_monitoring = true,
              .serve = [context](http::Exchange& exchange) {
                if (const std::optional<Call> call = read_call(exchange, context.loop))
                  exchange.stream(std::make_unique<Watch>(exchange, context, *call),
                                  /*respond_in_pieces=*/true);
              }});
}

}  // namespace hello::server::grpc
