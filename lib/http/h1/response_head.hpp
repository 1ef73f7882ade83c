#pragma once

#include "http/server/exchange.hpp"

namespace hello::http {

/// What a response's head says about the connection and the body.
struct ResponseFraming {
  bool http10 = false;       ///< The request was HTTP/1.0.
  bool close_after = false;  ///< The connection ends after this response.
  bool streamed = false;     ///< The body's size is not known.
};

void write_response_head(net::Buffer& output, const Response& response, ResponseFraming framing,
                         std::string_view date);

}  // namespace hello::http
