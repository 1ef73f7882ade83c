#include "support/hand_client.hpp"

#include "base/files.hpp"
#include "support/raw_http2.hpp"

namespace hello::e2e {

HandClient::HandClient(const HelloServer& server, Protocol protocol)
    : socket(server.connect()), http2_(protocol.http2) {
  if (http2_) socket.send(h2::preface());
}

std::string HandClient::header(const std::string& method, const std::string& target, std::size_t body_size) {
  const std::string length = std::to_string(body_size);
  if (!http2_)
    return method + " " + target + " HTTP/1.1\r\nHost: x\r\nContent-Length: " + length + "\r\n\r\n";
  stream_ += stream_ == 0 ? 1 : 2;
  return h2::request(stream_, method, target, body_size == 0, h2::field("content-length", length));
}

std::string HandClient::body(std::string_view piece, bool is_last) const {
  if (!http2_) return std::string(piece);
  std::string frames;
  for (std::size_t at = 0; at < piece.size(); at += 16384) {
    const bool ends = is_last && at + 16384 >= piece.size();
    frames += h2::Frame{h2::kData, ends ? h2::kEndStream : std::uint8_t{0}, stream_,
                        std::string(piece.substr(at, 16384))}
                  .bytes();
  }
  return frames;
}

std::string HandClient::read_body() {
  if (!http2_) return socket.read_message().body;
  std::string whole;
  for (;;) {
    const h2::Frame frame = h2::read_until(socket, h2::kData);
    whole += frame.payload;
    if (frame.type == h2::kNone || (frame.flags & h2::kEndStream) != 0) return whole;
  }
}

double memory_mib(Process& process, const std::string& field) {
  if (!build_setting("HELLO_SANITIZE").empty()) return 0;
  const std::string status = read_file("/proc/" + std::to_string(process.pid()) + "/status");
  return std::stod(status.substr(status.find(field + ":") + field.size() + 1)) / 1024;
}

}  // namespace hello::e2e
