#pragma once

#include <array>
#include <memory>
#include <string>

#include "base/counter.hpp"
#include "notif/media_type.hpp"
#include "notif/schema.hpp"
#include "sink/sink.hpp"

namespace hello::server {

struct CollectorSettings {
  std::string path_prefix;  ///< From `parse_path_prefix`.
  notif::EncodingSet encodings = notif::kAllEncodings;
  std::shared_ptr<const notif::Schema> schema;  ///< With one, `encodings` must not have CBOR.
  sink::Settings sink;
};

/// `a/b/` and `/a/b` give `/a/b`, escaped as a client sends it; `/` gives nothing. Throws a UsageError.
std::string parse_path_prefix(std::string_view text);

/// How a posted notification was answered: the `outcome` label of `hello_notifications_total`.
enum class Outcome : std::uint8_t { kAccepted, kInvalid, kTooLarge, kUnsupported, kUnavailable };
inline constexpr std::array<std::string_view, 5> kOutcomeNames = {"accepted", "invalid", "too_large",
                                                                  "unsupported", "unavailable"};

using OutcomeCounters = std::array<Counter, kOutcomeNames.size()>;

/// By encoding. The last is for media types that are none of ours.
using NotificationCounters = std::array<OutcomeCounters, notif::kEncodings.size() + 1>;

}  // namespace hello::server
