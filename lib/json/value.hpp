#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hello::json {

/// A JSON value that keeps what must be reproduced or reported: the order of members, each number as it was
/// written, and its place in the text.
struct Value {
  enum class Type : std::uint8_t { kNull, kBoolean, kNumber, kString, kArray, kObject };

  Type type = Type::kNull;
  std::uint32_t offset = 0;  ///< Of the end of its name or else its first token, in the text that was parsed.
  std::string name{};        ///< Of a member.
  std::string text = "null";   ///< Of a string, unescaped, or else of a literal as JSON writes it.
  std::vector<Value> items{};  ///< Of an array, or the members of an object.

  bool is_null() const { return type == Type::kNull; }
  bool is_number() const { return type == Type::kNumber; }
  bool is_integer() const { return is_number() && text.find_first_of(".eE") == std::string::npos; }
  bool is_string() const { return type == Type::kString; }
  bool is_array() const { return type == Type::kArray; }
  bool is_object() const { return type == Type::kObject; }
  bool is_structured() const { return type >= Type::kArray; }

  /// Of a number, or of a string that spells one. It is exact for every integer of 64 bits.
  std::optional<long double> to_number() const;

  /// The last member of that name, or null.
  const Value* find(std::string_view member) const;
  /// What a JSON pointer leads to, or null.
  const Value* at(std::string_view pointer) const;

  /// The member of that name, which is added as null if there is none. This becomes an object.
  Value& member(std::string_view member_name);
  /// Adds or replaces a member.
  Value& set(std::string_view member_name, Value value);

  /// Without blanks. Bytes that are not UTF-8 become U+FFFD.
  std::string dump() const { return laid_out(0); }
  /// As people write it, unless `width` is 0: a value stays on one line if that line has at most `width`
  /// columns.
  std::string laid_out(std::size_t width) const;
};

Value string(std::string_view text);
Value integer(std::int64_t number);
Value boolean(bool truth);
Value array(std::vector<Value> items = {});
Value object();

/// The step of a JSON pointer that leads to the member `name`, with its slash.
std::string pointer_step(std::string_view name);

/// Whether two numbers have the same value, as 1 and 1.0 do. Integers of any length are compared exactly.
bool is_same_number(const Value& a, const Value& b);

}  // namespace hello::json
