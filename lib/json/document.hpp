#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"
#include "json/node.hpp"
#include "json/value.hpp"

namespace hello::json {

/// What a kind of file allows.
struct Rules {
  bool allows_comments = false;
  bool allows_repeats = true;           ///< Of a member's name. The last one counts.
  bool null_is_missing = false;         ///< For `Node::find` and what builds on it.
  std::size_t deepest = 128;            ///< Levels of nesting.
  std::size_t most_entries = SIZE_MAX;  ///< Of an object or an array that a Node lists.
  /// Ends the error for a text that is not JSON.
  std::string_view advice = "check the commas, brackets and straight double quotes there";
};

/// Reads like `line 3: /steps/0/path: must be a string`, and has no line if the text has only one. It quotes
/// no value, since that may be a password.
struct Error : UsageError {
  Error(const Document& source, std::size_t offset, const std::string& problem);

  const Document* document;  ///< Only for comparing: it may be gone.
  std::size_t line;
  std::string detail;  ///< All but the line.
};

/// A parsed text, which must outlive it.
class Document {
 public:
  /// Throws an Error if the text is not JSON, or breaks the rules.
  explicit Document(std::string_view text, const Rules& rules = {}) : Document(text, rules, {}, nullptr) {}

  /// For a large file. Each object in the array that the member names of `path` lead to is given to `take` as
  /// soon as it is parsed, and is then emptied.
  Document(std::string_view text, const Rules& rules, const std::vector<std::string_view>& path,
           const std::function<void(const Node&)>& take);

  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  Node root() const { return {*this, root_}; }
  const Rules& rules() const { return rules_; }

  /// Throws an Error that names the place of `value`, which is a part of this document or a copy of one.
  [[noreturn]] void refuse(const Value& value, std::string_view problem) const;

 private:
  class Builder;
  friend Error;
  friend Value parse(std::string_view text, const Rules& rules);

  std::string_view text_;
  Rules rules_;
  Value root_;
};

/// Throws an Error.
Value parse(std::string_view text, const Rules& rules = {});

/// Empty in place of an Error.
std::optional<Value> try_parse(std::string_view text, const Rules& rules = {});

}  // namespace hello::json
