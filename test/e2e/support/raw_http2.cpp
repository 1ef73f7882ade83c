#include "support/raw_http2.hpp"

namespace hello::e2e::h2 {
namespace {

std::uint32_t number(std::string_view bytes) {
  std::uint32_t value = 0;
  for (const unsigned char byte : bytes) value = value << 8 | byte;
  return value;
}

std::string literal(std::string_view text) {
  std::string out(1, static_cast<char>(std::min<std::size_t>(text.size(), 127)));
  if (text.size() >= 127) {
    std::size_t rest = text.size() - 127;
    for (; rest >= 128; rest /= 128) out += static_cast<char>(rest % 128 + 128);
    out += static_cast<char>(rest);
  }
  return out + std::string(text);
}

}  // namespace

std::string u32(std::uint32_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16), static_cast<char>(value >> 8),
          static_cast<char>(value)};
}

std::string Frame::bytes() const {
  return u32(static_cast<std::uint32_t>(payload.size())).substr(1) + static_cast<char>(type) +
         static_cast<char>(flags) + u32(stream) + payload;
}

Frame read_frame(RawSocket& socket) {
  const std::string header = socket.read(9);
  if (header.size() < 9) return {};
  return {static_cast<Type>(header[3]), static_cast<std::uint8_t>(header[4]), number(header.substr(5)),
          socket.read(number(header.substr(0, 3)))};
}

Frame read_until(RawSocket& socket, Type type) {
  Frame frame = read_frame(socket);
  while (frame.type != type && frame.type != kNone) frame = read_frame(socket);
  return frame;
}

std::string field(std::string_view name, std::string_view value) {
  return '\0' + literal(name) + literal(value);
}

std::string field_block(std::uint32_t stream, const std::string& fields) {
  std::string frames;
  for (std::size_t at = 0; at < fields.size(); at += 4096) {
    const int flags = (at == 0 ? kEndStream : 0) | (at + 4096 >= fields.size() ? kEndHeaders : 0);
    frames += Frame{at == 0 ? kHeaders : kContinuation, static_cast<std::uint8_t>(flags), stream,
                    fields.substr(at, 4096)}
                  .bytes();
  }
  return frames;
}

std::string padding_fields(int count, std::size_t size) {
  std::string fields;
  for (int i = 0; i < count; ++i) fields += field("a", std::string(size, 'b'));
  return fields;
}

std::string preface(std::uint32_t window) {
  return std::string(kMagic) + Frame{kSettings, 0, 0, "\0\4"s + u32(window)}.bytes() +
         Frame{kWindowUpdate, 0, 0, u32(1 << 30)}.bytes();
}

std::string request(std::uint32_t stream, std::string_view method, std::string_view path, bool ends,
                    const std::string& more_fields) {
  const std::string fields = field(":method", method) + field(":scheme", "http") + field(":authority", "x") +
                             field(":path", path) + more_fields;
  return Frame{kHeaders, static_cast<std::uint8_t>(kEndHeaders | (ends ? kEndStream : 0)), stream, fields}
      .bytes();
}

std::string response(std::uint32_t stream, int status) {
  return Frame{kHeaders, kEndHeaders | kEndStream, stream, field(":status", std::to_string(status))}.bytes();
}

}  // namespace hello::e2e::h2
