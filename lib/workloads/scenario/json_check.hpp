#pragma once

#include <optional>

#include "workloads/http/response_check.hpp"
#include "workloads/scenario/json_body.hpp"
#include "workloads/scenario/template.hpp"

namespace hello::load::scenario {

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
