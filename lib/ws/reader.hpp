#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ws/frame.hpp"

namespace hello::http::ws {

/// Turns the bytes of a WebSocket into whole messages and control frames, and checks them against RFC 6455.
/// It touches no socket, and holds memory only while a message is arriving.
class Reader {
 public:
  /// Clients must mask their frames, and servers must not.
  enum class Sender : std::uint8_t { kClient, kServer };

  Reader(Sender sender, net::BufferPool& pool, std::uint64_t largest_message)
      : gathered_(pool), control_(pool), largest_message_(largest_message), sender_(sender) {}

  /// Reads from the front of `input` up to the end of the next message or control frame, and removes what it
  /// used. The payload is valid until the next call, and only as long as the input. It returns nothing after
  /// an `error`, or when it needs more: what is left of `input` must then come again.
  std::optional<Message> read(std::string_view& input);

  /// Set once the peer has broken a rule, and says how to close. The reason is a string literal.
  const std::optional<Close>& error() const { return error_; }

  /// Whether a text or binary message has begun and not ended.
  bool in_message() const { return message_opcode_ != Opcode::kContinuation; }
  std::uint64_t frame_bytes_left() const { return frame_size_ - frame_received_; }
  /// The memory that the arriving message takes, or else the one that `read` has just returned.
  std::size_t memory_size() const { return gathered_.capacity(); }
  /// Frees that memory. A message that was arriving is lost, so nothing more can be read then.
  void release() {
    gathered_.clear();
    control_.clear();
  }

 private:
  struct Head {
    Opcode opcode;
    bool is_final;
    std::size_t size;  ///< Of the head itself.
    std::uint64_t payload_size;
    Mask mask;
  };

  std::optional<Head> parse_head(std::string_view input);
  bool accepts(const Head& head);
  std::optional<Message> read_control_frame(const Head& head, std::string_view& input);
  /// Moves as much of the current data frame as `input` has into `gathered_`.
  void gather(std::string_view& input);
  std::optional<Message> end_message(std::string_view payload);
  std::nullopt_t fail(CloseCode code, const char* reason);

  net::Buffer gathered_;  ///< The message so far, unmasked.
  net::Buffer control_;   ///< A control frame's payload, unmasked. It may come in the middle of a message.
  std::uint64_t largest_message_;
  std::optional<Close> error_;
  // Of the data frame that is arriving.
  std::uint64_t frame_size_ = 0;
  std::uint64_t frame_received_ = 0;
  Mask mask_{};
  bool frame_is_final_ = false;
  Opcode message_opcode_ = Opcode::kContinuation;  ///< kContinuation between messages.
  Sender sender_;
};

}  // namespace hello::http::ws
