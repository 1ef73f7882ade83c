#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/clock.hpp"

namespace hello::load::replay {

/// What a line of an access log says of its request.
struct LogLine {
  WallTime time;
  std::string method;
  std::string target;  ///< A path and query, ready to send. Empty if what the server got was no request.
  int status = 0;
};

/// Reads the common or the combined format, with any further fields around it, or a JSON object. Empty if the
/// line is none of those.
std::optional<LogLine> parse_log_line(std::string_view line);

/// The path with `{id}` in place of each number, UUID or hash: `/orders/{id}/photos/{id}.jpg`.
std::string shape_of(std::string_view path);

}  // namespace hello::load::replay
