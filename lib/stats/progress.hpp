#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace hello::stats {

/// How far a run has come.
struct Progress {
  std::string_view phase;  ///< `connecting`, `waiting`, `warming up`, `measuring` or `finishing`.
  double seconds = 0;
  std::optional<double> fraction_done;
  std::uint64_t valid = 0;
  std::uint64_t failed = 0;
  double recent_rate = 0;
  std::uint64_t recent_messages = 0;  ///< Of streams, a second.
};

}  // namespace hello::stats
