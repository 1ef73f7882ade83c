#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.hpp"

namespace hello {

/// A time as other programs write ISO 8601. Unlike RFC 3339, it may have a blank for its `T`, a comma before
/// its fraction, and a zone like ` +0100`, `+01` or none, which is taken for UTC.
inline std::optional<WallTime> parse_iso_time(std::string_view text) {
  constexpr std::size_t kSecondsEnd = 19;
  if (text.size() < kSecondsEnd) return std::nullopt;
  const std::size_t zone_at = std::min(text.size(), text.find_first_not_of(".,0123456789", kSecondsEnd));
  std::string time(text.substr(0, zone_at));
  if (zone_at > kSecondsEnd && time[kSecondsEnd] == ',') time[kSecondsEnd] = '.';
  std::string zone(text.substr(zone_at));
  if (zone.starts_with(' ')) zone.erase(0, 1);
  if (zone.empty() || zone == "UTC") zone = "Z";
  if (zone.size() == 3) zone += "00";
  if (zone.size() == 5) zone.insert(3, 1, ':');
  return parse_rfc3339(time + zone);
}

}  // namespace hello
