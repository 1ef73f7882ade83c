#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "json/value.hpp"

namespace hello::load::scenario {

/// What a JSON document has at one place.
struct JsonValue {
  using Type = json::Value::Type;

  std::optional<Type> type;  ///< Empty if it has nothing there.
  std::string_view text;     ///< Of a string, unescaped; or of a truth value or an integer.
  long double number = 0;    ///< Wide enough for any 64-bit integer.
  std::size_t size = 0;      ///< Of an array or an object.
};

/// A response's body, parsed once however many checks and captures read it. All the objects of a thread share
/// one parser and its memory, so only the one that parsed last may be used.
class JsonBody {
 public:
  explicit JsonBody(std::string_view text) : text_(text) {}

  /// Parses on the first call. The other methods need it to have been true.
  bool is_valid();

  /// The value's `text` lasts until the next call.
  JsonValue at(std::string_view pointer);

  /// The value as minified JSON, with each number as it was written. It must exist.
  std::string json_at(std::string_view pointer) const;

 private:
  std::string_view text_;
  bool is_parsed_ = false;
  bool is_valid_ = false;
  char digits_[24] = {};
  std::optional<json::Value> tree_;  ///< Only for a body with an integer that is too long for simdjson.
};

}  // namespace hello::load::scenario
