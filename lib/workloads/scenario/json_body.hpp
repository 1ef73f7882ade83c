#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "json/value.hpp"
#include "workloads/http/response_check.hpp"
#include "workloads/scenario/template.hpp"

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

/// One condition on one place of a JSON body. An expected array or object is a check of its type and size,
/// and a check for each of its values.
struct JsonCheck {
  enum class Test : std::uint8_t { kEquals, kMin, kMax, kLength, kMinLength, kMaxLength, kExists, kAbsent };

  std::string pointer;
  Test test = Test::kEquals;
  JsonValue::Type type = JsonValue::Type::kNumber;  ///< What kEquals expects.
  long double number = 0;                           ///< A value, a bound or a size.
  Template text;                                    ///< A string or a truth value.

  /// Empty if the condition holds. `body` is valid.
  std::optional<CheckFailure> apply(JsonBody& body, const Values& values) const;
  /// Such as `a number of at most 99 at /total`.
  std::string description(const Values& values) const;
};

}  // namespace hello::load::scenario
