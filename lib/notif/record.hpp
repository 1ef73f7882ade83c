#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "notif/media_type.hpp"
#include "notif/notification.hpp"

namespace hello::notif {

/// From a header of UDP-Notif.
struct MessageIds {
  std::uint32_t publisher = 0;
  std::uint32_t message = 0;
};

/// The form in which a notification is stored.
enum class RecordFormat : std::uint8_t {
  kHello,             ///< Stored record format 1.
  kTelemetryMessage,  ///< The structure of the YANG module ietf-telemetry-message.
};

/// Reads the value of `--record_format`. Throws a UsageError.
RecordFormat parse_record_format(std::string_view text);

/// How a notification reached the collector.
struct Reception {
  WallTime time;
  std::string_view peer;
  std::optional<Encoding> encoding;  ///< Empty if it is none of ours.
  std::uint16_t peer_port = 0;       ///< 0 if it is not known.
  std::optional<MessageIds> udp;     ///< Empty for HTTP.
  std::string_view subscription;     ///< From `describe_subscription`, or empty.
};

/// Replaces `out` by one line of JSON, without a line end. `raw` is the body, unless the payload spells it.
void write_record(std::string& out, RecordFormat format, const Notification& notification,
                  const Reception& reception, std::optional<std::string_view> raw);

}  // namespace hello::notif
