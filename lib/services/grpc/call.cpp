#include "services/grpc/call.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "grpc/fields.hpp"

namespace hello::server {

void add_grpc_routes(Router& router, const RouteContext& context) {
  if (context.settings.test_routes) grpc::add_echo_service(router, context);
  grpc::add_health_service(router, context);
  grpc::add_reflection_service(router, context);
}

namespace grpc {
namespace {

using Kind = http::grpc::FramingError::Kind;

std::optional<Call> begin_with_timeout(http::Exchange& exchange, const net::EventLoop& loop,
                                       std::string_view text) {
  const std::optional<Duration> timeout = http::grpc::parse_timeout(text);
  if (!timeout) {
    end_call(exchange, Code::kInternal,
             fmt::format("grpc-timeout is '{}', not up to 8 digits and a unit", printable(text, 20)));
    return std::nullopt;
  }
  if (exchange.response().delay < *timeout) return Call{.deadline = loop.now() + *timeout};
  exchange.response().delay = *timeout;
  end_call(exchange, Code::kDeadlineExceeded, kTimedOut);
  return std::nullopt;
}

void refuse_framing(http::Exchange& exchange, const http::grpc::FramingError& error) {
  if (error.kind == Kind::kCompressed) exchange.response().headers.add("grpc-accept-encoding", "identity");
  end_call(exchange, code_of(error), "the request has " + error.text);
}

}  // namespace

Code code_of(const http::grpc::FramingError& error) {
  if (error.kind == Kind::kTooLarge) return Code::kResourceExhausted;
  return error.kind == Kind::kCompressed ? Code::kUnimplemented : Code::kInternal;
}

std::optional<Call> begin_call(http::Exchange& exchange, const net::EventLoop& loop) {
  const http::Headers& headers = exchange.request().headers;
  if (!http::grpc::is_content_type(headers.find("content-type").value_or(""))) {
    exchange.refuse(415, "this is a gRPC method: call it over HTTP/2, with the type application/grpc");
    return std::nullopt;
  }
  exchange.response().content_type = http::grpc::kContentType;
  const std::optional<std::string_view> timeout = headers.find("grpc-timeout");
  return timeout ? begin_with_timeout(exchange, loop, *timeout) : Call{};
}

std::optional<Call> read_call(http::Exchange& exchange, const net::EventLoop& loop) {
  std::optional<Call> call = begin_call(exchange, loop);
  if (!call) return std::nullopt;
  // The exchange has already held the whole body to --max_body_size.
  http::grpc::MessageReader reader(UINT32_MAX);
  const std::optional<std::string_view> message = reader.only_message(exchange.request().body);
  if (!message) {
    refuse_framing(exchange, *reader.error());
    return std::nullopt;
  }
  if (!http::grpc::FieldReader(*message).is_well_formed()) {
    end_call(exchange, Code::kInternal, "the request's message is not valid Protocol Buffers");
    return std::nullopt;
  }
  call->message = *message;
  return call;
}

void end_call(http::Exchange& exchange, Code code, std::string_view cause) {
  http::grpc::add_status(exchange.response().headers, code, cause);
  exchange.respond();
}

void end_stream(http::Exchange& exchange, Code code, std::string_view cause) {
  http::Headers trailers;
  http::grpc::add_status(trailers, code, cause);
  exchange.finish(trailers);
}

}  // namespace grpc
}  // namespace hello::server
