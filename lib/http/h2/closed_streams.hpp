#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace hello::http {

/// Finds the DATA and HEADERS frames that a client sends on a stream that it has already ended, reset or
/// skipped (RFC 9113, 5.1). nghttp2 notices those only if it keeps closed streams in memory, so this reads
/// the frame headers of the client's bytes before nghttp2 does.
class ClosedStreamCheck {
 public:
  struct Violation {
    std::size_t offset;        ///< Where the frame starts in the bytes given, or 0 if it began earlier.
    std::uint32_t error_code;  ///< For GOAWAY.
  };

  /// Takes all of a connection's bytes, in order and split anywhere, until it has found a violation.
  std::optional<Violation> scan(std::string_view bytes);

  /// The server has reset this stream. The client may have frames for it on their way, and need not end it.
  void on_reset_sent(std::int32_t id);

 private:
  static constexpr std::size_t kFrameHeaderSize = 9;

  /// Returns the error code for the frame, or 0 if it is allowed.
  std::uint32_t check_frame(std::uint8_t type, std::uint8_t flags, std::int32_t id);
  void forget(std::int32_t id);

  std::array<std::uint8_t, kFrameHeaderSize> header_{};
  std::size_t header_filled_ = 0;
  std::size_t bytes_to_skip_ = 24;  ///< The rest of the connection's preface, or of a frame's payload.
  bool in_field_block_ = false;
  std::vector<std::int32_t> sending_;  ///< The streams that the client has not ended yet, in order.
  std::int32_t highest_opened_ = -1;
  std::int32_t highest_skipped_ = 0;
  std::int32_t highest_excused_ = 0;  ///< Late frames up to this stream are let pass.
};

}  // namespace hello::http
