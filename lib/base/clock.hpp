#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace hello {

/// Every duration is measured on this clock. The wall clock only labels things.
using Clock = std::chrono::steady_clock;
using TimePoint = Clock::time_point;
using Duration = std::chrono::nanoseconds;
using WallTime = std::chrono::system_clock::time_point;

inline constexpr TimePoint kNever = TimePoint::max();

constexpr double to_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

constexpr Duration from_seconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

/// Appends the 27 characters of `2024-02-01T12:00:00.123456Z`. Cheap enough for the request path.
void append_rfc3339(std::string& out, WallTime time);
std::string format_rfc3339(WallTime time);

/// Reads an RFC 3339 time with its zone, between the years 1970 and 2200.
std::optional<WallTime> parse_rfc3339(std::string_view text);

}  // namespace hello
