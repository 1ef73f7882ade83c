#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string_view>

#include "base/units.hpp"
#include "http/client/call.hpp"
#include "http/client/client_codec.hpp"
#include "ws/frame.hpp"

namespace hello::http::ws {

/// Makes a client's connections WebSockets. Each `Call` is then one message, the request's body, and the
/// reply to it, which has no status. All threads share these settings.
struct ClientSettings final : Protocol {
  /// How a reply is matched with its message, which the protocol leaves open.
  enum class Pairing {
    kEcho,   ///< The reply repeats the message, and the last 8 bytes tell messages apart.
    kOrder,  ///< Each message gets one reply, in order.
  };

  std::string_view name() const override { return "WebSocket"; }
  std::unique_ptr<ClientCodec> make_codec(net::Transport& transport, ClientCodec::Owner& owner,
                                          const http::ClientSettings& settings) const override;

  ClientRequest handshake;  ///< Its target and the user's headers, with Host.
  Pairing pairing = Pairing::kEcho;
  Opcode message_type = Opcode::kBinary;
  std::uint64_t fragment_size = UINT64_MAX;  ///< The most payload in one frame that is sent.
  std::uint64_t largest_reply = 64 * kMiB;
  /// If set, says which messages the service sends unasked, so that they are taken for no reply.
  std::function<bool(std::string_view)> is_ignored;

  mutable std::atomic<std::uint64_t> unasked_messages = 0;  ///< How many answered no call.
};

}  // namespace hello::http::ws
