#include "http/h1/body_writer.hpp"

#include <charconv>

namespace hello::http {

[[gnu::noinline]] bool write_streamed_body(OutgoingBody& body, net::Transport& transport,
                                           StreamFraming framing) {
  if (transport.congested()) return false;
  BodyStream& stream = *body.stream;
  net::Buffer& output = transport.output();
  const bool chunked = framing == StreamFraming::kChunked;
  if (const std::string_view piece = stream.pending(); !piece.empty()) {
    constexpr std::size_t kLongestSize = 16;
    char* out = output.prepare(kLongestSize + piece.size() + 4);
    if (chunked) out = put(std::to_chars(out, out + kLongestSize, piece.size(), 16).ptr, "\r\n");
    output.commit(put(put(out, piece), chunked ? "\r\n" : ""));
    body.sent += piece.size();
    stream.consume(piece.size());
  }
  if (!stream.is_finished()) return false;
  if (chunked) {
    output.append("0\r\n");
    output.append(stream.trailers().lines());
    output.append("\r\n");
  }
  body.stream = nullptr;
  return true;
}

}  // namespace hello::http
