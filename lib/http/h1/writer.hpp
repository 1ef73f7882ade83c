#pragma once

#include "http/body_stream.hpp"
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

/// How HTTP/1 marks out a body whose size is not known in advance.
enum class StreamFraming {
  kChunked,
  kRaw,  ///< Only the end of the connection ends it: for HTTP/1.0, and after an upgrade.
};

bool write_streamed_body(OutgoingBody& body, net::Transport& transport, StreamFraming framing);

/// Like `write_body`, for a whole body that is to go in chunks.
bool write_body_in_chunks(OutgoingBody& body, net::Transport& transport);

/// Writes as much of `body` as there is and as `transport` takes. Returns whether the body is done.
inline bool write_body(OutgoingBody& body, net::Transport& transport, StreamFraming framing) {
  if (body.stream != nullptr) return write_streamed_body(body, transport, framing);
  while (body.sent < body.size) {
    body.sent += transport.write_some(body.whole.piece(body.sent).substr(0, body.size - body.sent));
    if (transport.congested()) break;
  }
  return body.sent == body.size;
}

}  // namespace hello::http
