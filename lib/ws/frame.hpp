#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "net/buffer.hpp"

// WebSocket frames (RFC 6455, section 5), and how both sides write them.

namespace hello::http::ws {

enum class Opcode : std::uint8_t {
  kContinuation = 0,
  kText = 1,
  kBinary = 2,
  kClose = 8,
  kPing = 9,
  kPong = 10,
};

/// A whole text or binary message, or a control frame. It does not own its payload.
struct Message {
  Opcode opcode = Opcode::kBinary;
  std::string_view payload;
};

/// Why a connection is closed (RFC 6455, 7.4). A peer may also send codes that have no name here.
enum class CloseCode : std::uint16_t {
  kNormal = 1000,
  kGoingAway = 1001,
  kProtocolError = 1002,
  kNone = 1005,  ///< Stands for a Close frame without a code, and is never sent as a number.
  kInvalidData = 1007,
  kPolicyViolation = 1008,
  kTooBig = 1009,
  kTryAgainLater = 1013,
};

/// The content of a Close frame.
struct Close {
  CloseCode code = CloseCode::kNormal;
  std::string_view reason;

  /// `payload` is that of a Close frame which a `Reader` has accepted.
  static Close from_payload(std::string_view payload);
  /// The reason is cut to what a control frame can hold, so it should be ASCII.
  std::string payload() const;
  /// Like `1009 (message too big): 'reason'`. Already `printable`.
  std::string text() const;
  bool is_failure() const {
    return code != CloseCode::kNormal && code != CloseCode::kGoingAway && code != CloseCode::kNone;
  }
};

inline constexpr std::size_t kLargestControlPayload = 125;
inline constexpr std::size_t kLargestFrameHead = 14;

/// The key with which a client scrambles the payload of one frame.
using Mask = std::array<char, 4>;

/// Copies `bytes` to `out` under `mask`, which both applies and removes it. `offset` is where in their
/// frame's payload they begin. Returns where the copy ends.
char* put_masked(char* out, std::string_view bytes, Mask mask, std::uint64_t offset);

/// Writes at most `kLargestFrameHead` bytes, and returns where they end. Only a client has a mask.
inline char* put_frame_head(char* out, Opcode opcode, bool is_final, std::uint64_t payload_size,
                            const std::optional<Mask>& mask) {
  const unsigned length_bytes = payload_size < 126 ? 0 : payload_size <= UINT16_MAX ? 2 : 8;
  const std::uint64_t short_length = length_bytes == 0 ? payload_size : length_bytes == 2 ? 126 : 127;
  *out++ = static_cast<char>((is_final ? 0x80U : 0U) | static_cast<unsigned>(opcode));
  *out++ = static_cast<char>((mask ? 0x80U : 0U) | short_length);
  for (unsigned left = length_bytes; left > 0; --left)
    *out++ = static_cast<char>(payload_size >> (8 * (left - 1)));
  if (!mask) return out;
  std::memcpy(out, mask->data(), mask->size());
  return out + mask->size();
}

/// Appends `message` as one frame.
void write_frame(net::Buffer& output, const Message& message, const std::optional<Mask>& mask = std::nullopt);

}  // namespace hello::http::ws
