#pragma once

#include <optional>
#include <string>
#include <vector>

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

struct CollectorSettings {
  std::string path_prefix;  ///< Like `/a/b`, escaped as a client sends it, or empty.
  notif::EncodingSet encodings = notif::kAllEncodings;
  std::vector<YangFolder> yang_folders;
  bool marks_invalid = true;  ///< Store what does not fit its modules, with the reason.
  notif::RecordFormat record_format = notif::RecordFormat::kHello;
  sink::Settings sink;
  std::optional<udp_notif::Settings> udp;    ///< Empty to take no UDP-Notif.
  std::optional<sink::SpoolSettings> spool;  ///< Where UDP notifications wait for Kafka.
};

}  // namespace hello::server
