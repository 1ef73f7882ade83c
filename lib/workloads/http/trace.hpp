#pragma once

#include <string>
#include <string_view>

#include "http/client/call.hpp"

namespace hello::load {

/// The W3C trace context of one request after another.
class Trace {
 public:
  /// Gives the request a new trace, which is marked as sampled with that chance. Returns the value of
  /// `traceparent` to add, or null if the request has its own.
  const std::string* begin(const http::ClientRequest& request, double sampled_share);

  /// As a tracing system shows it.
  std::string_view id() const;

 private:
  std::string value_;
};

}  // namespace hello::load
