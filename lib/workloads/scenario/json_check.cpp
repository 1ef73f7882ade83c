#include "workloads/scenario/json_body.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/secrets.hpp"

namespace hello::load::scenario {
namespace {

using Test = JsonCheck::Test;
using Type = JsonValue::Type;

constexpr std::size_t kExcerptSize = 100;

/// The characters of a string, the elements of an array or the members of an object.
std::optional<std::size_t> length_of(const JsonValue& value) {
  if (value.type == Type::kArray || value.type == Type::kObject) return value.size;
  if (value.type != Type::kString) return std::nullopt;
  return std::ranges::count_if(value.text, [](char c) { return (c & 0xc0) != 0x80; });
}

bool equals(const JsonCheck& check, const JsonValue& value, std::string_view text) {
  // A variable has no type, so "${id}" also equals the number or the truth value that it spells.
  if (!check.text.is_fixed() && (value.type == Type::kNumber || value.type == Type::kBoolean)) {
    if (value.text.empty()) return to_double(text) == static_cast<double>(value.number);
    return value.text == text;
  }
  if (value.type != check.type) return false;
  if (value.type == Type::kNumber) return value.number == check.number;
  return value.text == text && static_cast<long double>(value.size) == check.number;
}

bool holds(const JsonCheck& check, const JsonValue& value, std::string_view text) {
  switch (check.test) {
    case Test::kEquals:
      return equals(check, value, text);
    case Test::kMin:
      return value.type == Type::kNumber && value.number >= check.number;
    case Test::kMax:
      return value.type == Type::kNumber && value.number <= check.number;
    case Test::kExists:
      return value.type.has_value();
    case Test::kAbsent:
      return !value.type;
    default:
      const std::optional<std::size_t> length = length_of(value);
      const auto wanted = static_cast<std::size_t>(check.number);
      return length && (*length >= wanted || check.test == Test::kMaxLength) &&
             (*length <= wanted || check.test == Test::kMinLength);
  }
}

std::string describe(const JsonCheck& check, std::string_view text) {
  const auto as_double = static_cast<double>(check.number);
  const std::string number = std::abs(as_double) >= 0x1p53 && std::abs(as_double) <= 0x1p64
                                 ? fmt::format("{:.0f}", check.number)
                                 : fmt::format("{}", as_double);
  switch (check.test) {
    case Test::kMin:
      return "a number of at least " + number;
    case Test::kMax:
      return "a number of at most " + number;
    case Test::kLength:
      return "a length of " + number;
    case Test::kMinLength:
      return "a length of at least " + number;
    case Test::kMaxLength:
      return "a length of at most " + number;
    case Test::kExists:
      return "a value";
    case Test::kAbsent:
      return "nothing";
    case Test::kEquals:
      break;
  }
  if (check.type == Type::kArray) return "an array of length " + number;
  if (check.type == Type::kObject) return "an object of length " + number;
  if (check.type == Type::kString) return fmt::format("\"{}\"", text.substr(0, kExcerptSize));
  return check.type == Type::kNumber ? number : check.type == Type::kNull ? "null" : std::string(text);
}

/// Whether a name on the way to the value suggests a secret, as in `/tokens/0`.
bool leads_to_secret(std::string_view pointer, std::string_view value) {
  return std::ranges::any_of(split(pointer, '/'),
                             [&](std::string_view name) { return is_secret_field(name, value); });
}

/// What the check expects, as it may be shown.
std::string shown_expectation(const JsonCheck& check, std::string_view text) {
  const std::string described = describe(check, text);
  const bool is_value =
      check.test == Test::kEquals && (check.type == Type::kString || check.type == Type::kNumber);
  return is_value && leads_to_secret(check.pointer, text.empty() ? described : text) ? "***" : described;
}

}  // namespace

std::string JsonCheck::description(const Values& values) const {
  std::string scratch;
  return fmt::format("{} at {}", shown_expectation(*this, text.render(values, scratch)),
                     pointer.empty() ? "the top of the JSON" : pointer);
}

std::optional<CheckFailure> JsonCheck::apply(JsonBody& body, const Values& values) const {
  thread_local std::string scratch;
  const std::string_view expected = text.render(values, scratch);
  const JsonValue value = body.at(pointer);
  if (holds(*this, value, expected)) return std::nullopt;

  std::string got = value.type ? body.json_at(pointer) : "nothing";
  if (value.type && leads_to_secret(pointer, value.type == Type::kString ? value.text : got)) got = "***";
  got.resize(std::min(got.size(), kExcerptSize));
  const bool is_about_length = test == Test::kLength || test == Test::kMinLength ||
                               test == Test::kMaxLength ||
                               (test == Test::kEquals && (type == Type::kArray || type == Type::kObject));
  if (const auto length = length_of(value); length && is_about_length)
    got = fmt::format("a length of {} in {}", *length, got);
  return CheckFailure{"body_mismatch",
                      {shown_expectation(*this, expected), got},
                      pointer.empty() ? std::string_view("the top of the JSON") : pointer};
}

}  // namespace hello::load::scenario
