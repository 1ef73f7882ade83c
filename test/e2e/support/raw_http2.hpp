#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/raw_socket.hpp"

// HTTP/2 frames by hand (RFC 9113), for peers that break the rules or must keep to a script.

namespace hello::e2e::h2 {

enum Type : std::uint8_t {
  kData,
  kHeaders,
  kPriority,
  kReset,
  kSettings,
  kPush,
  kPing,
  kGoaway,
  kWindowUpdate,
  kContinuation,
  kNone
};
inline constexpr std::uint8_t kEndStream = 1;
inline constexpr std::uint8_t kAck = 1;
inline constexpr std::uint8_t kEndHeaders = 4;
inline constexpr std::string_view kMagic = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";

struct Frame {
  Type type = kNone;  ///< kNone when the connection has ended.
  std::uint8_t flags = 0;
  std::uint32_t stream = 0;
  std::string payload;

  std::string bytes() const;
};

std::string u32(std::uint32_t value);
Frame read_frame(RawSocket& socket);
/// Passes over frames of other types.
Frame read_until(RawSocket& socket, Type type);

/// A field in HPACK, uncompressed.
std::string field(std::string_view name, std::string_view value);
/// `count` fields, each with a value of `size` bytes.
std::string padding_fields(int count, std::size_t size);
/// A field block in frames of 4 KiB, which ends its stream.
std::string field_block(std::uint32_t stream, const std::string& fields);

/// What a client starts with. `window` is for each stream.
std::string preface(std::uint32_t window = 1 << 30);
std::string request(std::uint32_t stream, std::string_view method, std::string_view path, bool ends,
                    const std::string& more_fields = "");
std::string response(std::uint32_t stream, int status);

}  // namespace hello::e2e::h2
