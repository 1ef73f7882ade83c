#pragma once

#include <string>
#include <vector>

#include "base/regex.hpp"
#include "base/units.hpp"
#include "workloads/http/decodings.hpp"
#include "workloads/http/response_check.hpp"
#include "workloads/scenario/json_body.hpp"
#include "workloads/scenario/limits.hpp"

namespace hello::load::scenario {

inline constexpr std::size_t kMaxCapturedValue = 64 * kKiB;

/// A value to take from a response.
struct Capture {
  enum class From : std::uint8_t { kJson, kHeader, kCookie, kRegex };

  From from = From::kJson;
  std::string key;               ///< A JSON pointer, a name, or the text of `pattern`.
  std::optional<Regex> pattern;  ///< Takes a part of the body, or of what `key` names.
  std::vector<Decoding> decodings;
  std::size_t slot = 0;

  bool reads_body() const { return from == From::kJson || from == From::kRegex; }

  /// Stores the value and returns empty, or returns what came instead, in words that quote nothing of the
  /// response. `json` is the response's body.
  std::string_view take(const ResponseCheck& response, JsonBody& json, Value& value) const;

  CheckFailure failure(std::string got) const;
};

}  // namespace hello::load::scenario
