#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "http/headers.hpp"

// How a gRPC call ends. HTTP's status is 200 even for an error; the outcome is in the field `grpc-status`.

namespace hello::http::grpc {

inline constexpr std::string_view kStatusField = "grpc-status";
inline constexpr std::string_view kMessageField = "grpc-message";

/// Those of gRPC's status codes that we send or act on.
enum class Code : std::uint8_t {
  kOk = 0,
  kUnknown = 2,
  kInvalidArgument = 3,
  kDeadlineExceeded = 4,
  kNotFound = 5,
  kPermissionDenied = 7,
  kResourceExhausted = 8,
  kUnimplemented = 12,
  kInternal = 13,
  kUnavailable = 14,
  kUnauthenticated = 16,
};

/// Adds `grpc-status`, and `grpc-message` if there is a message.
void add_status(Headers& fields, Code code, std::string_view message = {});

/// The code that means what an HTTP error status of our server does.
Code code_of_refusal(int http_status);

/// The values of the two fields for a reader: `grpc-status 5 (NOT_FOUND) 'no such book'`. The text holds the
/// peer's raw bytes.
std::string describe_status(std::string_view code, std::optional<std::string_view> message);

/// Reads `grpc-timeout`: up to eight digits and a unit. A timeout of more than a year counts as a year.
std::optional<Duration> parse_timeout(std::string_view text);

}  // namespace hello::http::grpc
