#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hello::server::stubs {

/// A JSON value that keeps what a stub must reproduce or report: the order of members, each number as it was
/// written, and its place in the text.
struct Json {
  enum class Type : std::uint8_t { kNull, kBoolean, kNumber, kString, kArray, kObject };

  Type type = Type::kNull;
  std::uint32_t offset = 0;   ///< Of the end of its first token, in the text that was parsed.
  std::string name{};         ///< Of a member.
  std::string text = "null";  ///< Of a string, unescaped, or else of a literal as JSON writes it.
  std::vector<Json> items{};  ///< Of an array, or the members of an object.

  bool is_array() const { return type == Type::kArray; }
  bool is_object() const { return type == Type::kObject; }
  bool is_string() const { return type == Type::kString; }
  bool is_structured() const { return type >= Type::kArray; }

  /// The last member of that name, or null.
  const Json* find(std::string_view member) const;
  /// Without blanks.
  std::string dump() const;
};

enum class Comments { kRefused, kAllowed };

/// Throws a UsageError that says where the text is not JSON, or that it is nested more than 128 deep.
Json parse_json(std::string_view text, Comments comments);

/// Whether two numbers have the same value, as 1 and 1.0 do. Integers of any length are compared exactly.
bool is_same_number(std::string_view a, std::string_view b);

}  // namespace hello::server::stubs
