#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string_view>

#include "base/units.hpp"
#include "http/client/call.hpp"
#include "ws/frame.hpp"

namespace hello::http::ws {

/// Makes a client's connections WebSockets. Each `Call` is then one message, the request's body, and the
/// reply to it, which comes as a response with status 101. All threads share these settings.
struct ClientSettings {
  /// How a reply is matched with its message, which the protocol leaves open.
  enum class Pairing {
    kEcho,   ///< The reply repeats the message, and the last 8 bytes tell messages apart.
    kOrder,  ///< Each message gets one reply, in order.
  };

  /// What the connections met that belongs to no call.
  struct Remarks {
    std::atomic<std::uint64_t> unasked_messages = 0;
    std::atomic<std::uint64_t> late_duplicates =
        0;  ///< Their connections ended before a call could fail for them.
    std::atomic<std::uint64_t> malformed_while_idle = 0;
    std::atomic<const char*> malformed_reason = "";  ///< Of the last of those. A string literal.
  };

  ClientRequest handshake;  ///< Its target and the user's headers, with Host.
  Pairing pairing = Pairing::kEcho;
  Opcode message_type = Opcode::kBinary;
  std::uint64_t fragment_size = UINT64_MAX;  ///< The most payload in one frame that is sent.
  std::uint64_t largest_reply = 64 * kMiB;
  /// If set, says which messages the service sends unasked, so that they are taken for no reply.
  std::function<bool(std::string_view)> is_ignored;

  mutable Remarks remarks;
};

}  // namespace hello::http::ws
