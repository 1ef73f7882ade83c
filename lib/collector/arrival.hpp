#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "notif/media_type.hpp"
#include "notif/record.hpp"

// What a transport gives to the collector, and what it gets back.

namespace hello::server {

/// One whole notification, as a transport received it.
struct Arrival {
  std::string_view body;
  std::optional<notif::ContentType> content;  ///< Empty only if the body is `unreadable`.
  std::string unreadable;                     ///< Why the body is not even to be decoded, or empty.
  bool gzipped = false;
  std::string_view peer;        ///< The publisher's address, without the port.
  std::uint16_t peer_port = 0;  ///< 0 if it is not known.
  /// Set for UDP-Notif. Nobody would send it again, so it is stored however wrong it is, after the device's
  /// earlier ones, and it waits while the sink fails.
  std::optional<notif::MessageIds> udp;
  WallTime received;  ///< Set by the intake, if it has to wait.
  /// Of a draft: the description that its subscription had when it came, if it could be decoded then.
  std::optional<std::string_view> subscription;
  /// The caller keeps `body` until the receipt, and counts it in the memory budget. Otherwise `body` need
  /// only last for the call, and is copied if another thread is to read it.
  bool keeps_body = false;
  void* tag = nullptr;  ///< The caller's own. It comes back in the receipt.

  std::optional<notif::Encoding> encoding() const {
    return content ? std::optional(content->type.encoding) : std::nullopt;
  }
};

/// What became of a notification: the `outcome` label of `hello_notifications_total`. kMarked is stored,
/// although it is invalid.
enum class Outcome : std::uint8_t { kAccepted, kInvalid, kTooLarge, kUnsupported, kUnavailable, kMarked };
inline constexpr std::array<std::string_view, 6> kOutcomeNames = {"accepted",    "invalid",     "too_large",
                                                                  "unsupported", "unavailable", "marked"};

/// What became of an arrival. Its text lasts only for the call that delivers it.
struct Receipt {
  /// kUnavailable means that there was no room, in the memory budget or the sink, or that the sink failed.
  Outcome outcome = Outcome::kAccepted;
  std::string_view cause;  ///< One printable line. Empty for kAccepted.
  void* tag = nullptr;
  bool is_decoded = false;  ///< It is a notification, whether or not it could be stored.
  std::optional<std::uint64_t> subscription_id;

  bool is_stored() const { return outcome == Outcome::kAccepted || outcome == Outcome::kMarked; }
};

}  // namespace hello::server
