#pragma once

#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "notif/media_type.hpp"
#include "notif/notification.hpp"
#include "notif/record_format.hpp"

namespace hello::notif {

/// How a notification reached the collector.
struct Reception {
  WallTime time;
  std::string_view peer;
  std::uint16_t peer_port = 0;  ///< 0 if it is not known.
  std::string_view transport;   ///< Empty for HTTP.
  Encoding encoding = Encoding::kJson;
  std::string_view raw;  ///< The body, if the payload was converted from it.
};

/// Replaces `out` by one line of JSON, without a line end.
void write_record(std::string& out, RecordFormat format, const Notification& notification,
                  const Reception& reception);

}  // namespace hello::notif
