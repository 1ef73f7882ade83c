#pragma once

#include "http/body_stream.hpp"

namespace hello::http {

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
