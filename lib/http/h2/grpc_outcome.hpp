#pragma once

#include <cstdint>
#include <string_view>

#include "http/headers.hpp"

// The little of gRPC that HTTP/2 must know, to tell a gRPC client why it was refused. HTTP's status is 200
// even for an error; the outcome is in the field `grpc-status`.

namespace hello::http::grpc {

inline constexpr std::string_view kContentType = "application/grpc";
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

/// Whether a Content-Type is `application/grpc`, alone or with a suffix such as `+proto`.
bool is_content_type(std::string_view type);

/// Adds `grpc-status`, and `grpc-message` if there is a message.
void add_status(Headers& fields, Code code, std::string_view message = {});

/// The code that means what an HTTP error status of our server does.
Code code_of_refusal(int http_status);

}  // namespace hello::http::grpc
