#pragma once

#include <optional>
#include <string_view>

#include "grpc/framing.hpp"
#include "grpc/status.hpp"
#include "server/routes.hpp"

// What the gRPC services have in common.

namespace hello::server::grpc {

using http::grpc::Code;

/// How often a stream that is only waiting looks whether the server is shutting down.
inline constexpr Duration kWaitingStreamTick = std::chrono::milliseconds(200);
inline constexpr std::string_view kShuttingDown = "the server is shutting down";
inline constexpr std::string_view kTimedOut = "the call took longer than its grpc-timeout";

struct Call {
  TimePoint deadline = kNever;  ///< From `grpc-timeout`.
  std::string_view message;     ///< A part of the request's body. Its fields are well formed.
};

/// Checks the header of a call, and gives the response its type. Returns nothing if it has answered with an
/// error, as it does when the lag alone would outlast the call's deadline.
std::optional<Call> begin_call(http::Exchange& exchange, const net::EventLoop& loop);

/// The same for a whole request, which must hold one message.
std::optional<Call> read_call(http::Exchange& exchange, const net::EventLoop& loop);

/// Answers with a status and no message.
void end_call(http::Exchange& exchange, Code code, std::string_view cause = {});

/// Ends a response that is sent in pieces.
void end_stream(http::Exchange& exchange, Code code, std::string_view cause = {});

Code code_of(const http::grpc::FramingError& error);

void add_echo_service(Router& router, const RouteContext& context);
void add_health_service(Router& router, const RouteContext& context);
void add_reflection_service(Router& router, const RouteContext& context);

}  // namespace hello::server::grpc
