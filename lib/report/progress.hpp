#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hello::report {

struct Progress {
  std::string_view phase;
  double seconds = 0;
  std::optional<double> fraction_done;
  std::uint64_t valid = 0;
  std::uint64_t failed = 0;
  double recent_rate = 0;
};

/// Under 80 columns, with no control characters: the caller moves the cursor.
std::string progress_line(const Progress& progress);

}  // namespace hello::report
