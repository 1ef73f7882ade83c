#pragma once

#include <string>

#include "base/units.hpp"
#include "load/response_check.hpp"

namespace hello::load::scenario {

inline constexpr std::size_t kLargestCapturedBody = kMiB;
inline constexpr std::size_t kLargestCapturedValue = 64 * kKiB;

/// A value to take from a response.
struct Capture {
  enum class From { kJson, kHeader, kCookie };

  From from = From::kJson;
  std::string key;  ///< A JSON pointer, or a name.
  std::size_t slot = 0;

  /// Returns empty, or else what came instead, in words that repeat nothing of the response.
  std::string_view take(const ResponseCheck& response, std::string& value) const;
  std::string describe() const;
};

}  // namespace hello::load::scenario
