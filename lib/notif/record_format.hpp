#pragma once

#include <cstdint>
#include <string_view>

namespace hello::notif {

/// The form in which a notification is stored.
enum class RecordFormat : std::uint8_t {
  kHello,             ///< Stored record format 1.
  kTelemetryMessage,  ///< The structure of the YANG module ietf-telemetry-message.
};

/// Reads the value of `--record_format`. Throws a UsageError.
RecordFormat parse_record_format(std::string_view text);

}  // namespace hello::notif
