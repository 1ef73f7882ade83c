#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/counter.hpp"
#include "collector/sink/sink.hpp"
#include "collector/sink/spool_settings.hpp"
#include "collector/udp_notif/settings.hpp"
#include "notif/media_type.hpp"
#include "notif/record.hpp"

namespace hello::server {

struct YangFolder {
  std::optional<udp_notif::Network> network;  ///< Empty for all other devices.
  std::string path;
};

/// Reads the values of `--yang_dir`, each `FOLDER` or `NETWORKS=FOLDER`. Throws a UsageError.
std::vector<YangFolder> parse_yang_folders(const std::vector<std::string>& values);

struct CollectorSettings {
  std::string path_prefix;  ///< From `parse_path_prefix`.
  notif::EncodingSet encodings = notif::kAllEncodings;
  std::vector<YangFolder> yang_folders;
  bool marks_invalid = true;  ///< Store what does not fit its modules, with the reason.
  notif::RecordFormat record_format = notif::RecordFormat::kHello;
  sink::Settings sink;
  std::optional<udp_notif::Settings> udp;    ///< Empty to take no UDP-Notif.
  std::optional<sink::SpoolSettings> spool;  ///< Where that waits for Kafka.
};

/// `a/b/` and `/a/b` give `/a/b`, escaped as a client sends it; `/` gives nothing. Throws a UsageError.
std::string parse_path_prefix(std::string_view text);

/// What became of a notification: the `outcome` label of `hello_notifications_total`. kMarked is stored,
/// although it is invalid.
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
