#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "base/counter.hpp"
#include "collector/sink/sink.hpp"
#include "collector/udp_notif/settings.hpp"
#include "notif/media_type.hpp"
#include "notif/record_format.hpp"

namespace hello::notif {
class Schema;
}

namespace hello::server {

struct CollectorSettings {
  std::string path_prefix;  ///< From `parse_path_prefix`.
  notif::EncodingSet encodings = notif::kAllEncodings;
  std::shared_ptr<const notif::Schema> schema;  ///< Null if events are not checked against YANG.
  bool marks_invalid = false;                   ///< Store what does not fit `schema`, with the reason.
  notif::RecordFormat record_format = notif::RecordFormat::kHello;
  sink::Settings sink;
  std::optional<udp_notif::Settings> udp;  ///< Empty to take no UDP-Notif.
};

/// `a/b/` and `/a/b` give `/a/b`, escaped as a client sends it; `/` gives nothing. Throws a UsageError.
std::string parse_path_prefix(std::string_view text);

/// What became of a notification: the `outcome` label of `hello_notifications_total`. kMarked is stored,
/// although it does not fit the YANG modules.
enum class Outcome : std::uint8_t { kAccepted, kInvalid, kTooLarge, kUnsupported, kUnavailable, kMarked };
inline constexpr std::array<std::string_view, 6> kOutcomeNames = {"accepted",    "invalid",     "too_large",
                                                                  "unsupported", "unavailable", "marked"};

using OutcomeCounters = std::array<Counter, kOutcomeNames.size()>;

/// By encoding. The last is for media types that are none of ours.
using NotificationCounters = std::array<OutcomeCounters, notif::kEncodings.size() + 1>;

/// `encoding` is empty for a media type that is none of ours.
inline void count_notification(NotificationCounters& counters, std::optional<notif::Encoding> encoding,
                               Outcome outcome) {
  const std::size_t row = encoding ? static_cast<std::size_t>(*encoding) : notif::kEncodings.size();
  counters[row][static_cast<std::size_t>(outcome)].add();
}

}  // namespace hello::server
