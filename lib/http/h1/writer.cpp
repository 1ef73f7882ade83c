#include "http/h1/writer.hpp"

#include <boost/beast/http/status.hpp>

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

std::string_view status_line(int status) {
  // Never destroyed, since a server that is someone's static object still answers during exit.
  static const auto& kLines = *new std::vector<std::string>([] {
    std::vector<std::string> lines(1000);
    for (unsigned code = 100; code < lines.size(); ++code) {
      const auto known = boost::beast::http::int_to_status(code);
      const std::string reason(known == boost::beast::http::status::unknown ? "" : obsolete_reason(known));
      lines[code] = "HTTP/1.1 " + std::to_string(code) + " " + reason + "\r\n";
    }
    return lines;
  }());
  return kLines.at(status);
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

void write_response_head(net::Buffer& output, const Response& response, ResponseFraming framing,
                         std::string_view date) {
  constexpr std::size_t kFixedPartsAtMost = 200;
  char* out =
      output.prepare(kFixedPartsAtMost + response.content_type.size() + response.headers.lines().size());
  out = response.status == 200 ? put(out, "HTTP/1.1 200 OK\r\n") : put(out, status_line(response.status));
  const bool has_own_date = response.headers.size() != 0 && response.headers.find("Date");
  // Each of the following fields begins by ending the line before it.
  out = has_own_date ? out - 2 : put(put(out, "Date: "), date);
  if (response.may_have_body()) {
    if (!response.content_type.empty()) out = put(put(out, "\r\nContent-Type: "), response.content_type);
    if (!framing.streamed) {
      out = put(out, "\r\nContent-Length: ");
      out = std::to_chars(out, out + 20, response.body.size()).ptr;
    } else if (!framing.http10) {
      out = put(out, "\r\nTransfer-Encoding: chunked");
    }
  } else if (response.status == 205) {
    // Unlike after 204 and 304, a client expects the header to say that no body follows.
    out = put(out, "\r\nContent-Length: 0");
  }
  if (response.status == 101) {
    out = put(out, "\r\nConnection: Upgrade");
  } else if (framing.close_after) {
    out = put(out, "\r\nConnection: close");
  } else if (framing.http10) {
    out = put(out, "\r\nConnection: keep-alive");
  }
  output.commit(put(put(put(out, "\r\n"), response.headers.lines()), "\r\n"));
}

}  // namespace hello::http
