#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "import/recording.hpp"
#include "import/response_search.hpp"

namespace hello::load::import {

/// Knows what a recording's responses gave to its later requests. Each response is read once, so the time
/// grows only with the recording's size.
class GivenValues {
 public:
  struct Source {
    std::size_t step = 0;
    json::Value capture;  ///< As a scenario writes it.
  };

  /// `requests` outlive it.
  explicit GivenValues(const std::vector<RecordedRequest>& requests);

  /// The last response that gave `value` before any request sent it. `step` sends it as `name`. A short value
  /// counts only in a hidden field of that name.
  std::optional<Source> source_of(std::string_view name, const std::string& value, std::size_t step) const;

  /// The first request with `value` anywhere in it, or `end` if none comes before that.
  std::size_t first_use(std::string_view value, std::size_t end) const;

  bool was_cookie_set_before(std::string_view name, std::size_t step) const;
  /// Whether a recorded page hides that field as it is typed.
  bool is_password_field(std::string_view name) const { return password_fields_.contains(name); }
  bool is_hidden_field(std::string_view name) const { return hidden_fields_.contains(name); }

 private:
  struct Exchange {
    std::string sent;                  ///< All that the request has, both as it stands and decoded.
    std::vector<std::uint32_t> words;  ///< Hashes of the response's words, sorted.
    std::optional<ResponseSearch> response;
  };

  void read_response(const RecordedResponse& response, Exchange& exchange);

  std::vector<Exchange> exchanges_;
  std::map<std::string, std::size_t, std::less<>> cookies_;  ///< The step that first set each.
  std::set<std::string, std::less<>> password_fields_;
  std::set<std::string, std::less<>> hidden_fields_;
};

/// Whether a server is likely to have made it up, and to give another next time.
bool looks_generated(std::string_view value);

}  // namespace hello::load::import
