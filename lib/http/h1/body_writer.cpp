#include "http/h1/body_writer.hpp"

#include <charconv>

namespace hello::http {
namespace {

constexpr std::size_t kLargestChunk = 32 * kKiB;

/// `piece` is not empty, since an empty chunk ends the body.
void append_chunk(net::Buffer& output, std::string_view piece) {
  constexpr std::size_t kLongestSize = 16;
  char* out = output.prepare(kLongestSize + piece.size() + 4);
  out = put(std::to_chars(out, out + kLongestSize, piece.size(), 16).ptr, "\r\n");
  output.commit(put(put(out, piece), "\r\n"));
}

}  // namespace

bool write_body_in_chunks(OutgoingBody& body, net::Transport& transport) {
  while (body.sent < body.size) {
    if (transport.output().size() >= net::Transport::kFullOutput) transport.flush();
    if (transport.congested()) return false;
    const std::string_view piece = body.whole.piece(body.sent).substr(0, kLargestChunk);
    append_chunk(transport.output(), piece);
    body.sent += piece.size();
  }
  transport.output().append("0\r\n\r\n");
  return true;
}

bool write_streamed_body(OutgoingBody& body, net::Transport& transport, StreamFraming framing) {
  if (transport.congested()) return false;
  BodyStream& stream = *body.stream;
  net::Buffer& output = transport.output();
  const bool chunked = framing == StreamFraming::kChunked;
  if (const std::string_view piece = stream.pending(); !piece.empty()) {
    if (chunked) {
      append_chunk(output, piece);
    } else {
      output.append(piece);
    }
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
