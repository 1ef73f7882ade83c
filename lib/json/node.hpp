#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "base/errors.hpp"
#include "json/value.hpp"

namespace hello::json {

class Document;

/// A place in a Document, which must outlive it. Whatever is not as asked for throws a json::Error that names
/// the place. People quote numbers and truth values, and leave the quotes off numeric text, so both pass.
class Node {
 public:
  /// A count stays exact as a double, and a time fits a Duration.
  static constexpr double kLargestCount = 0x1p53;
  static constexpr double kLongestSeconds = 3.5e7;

  Node(const Document& document, const Value& value) : document_(&document), value_(&value) {}

  /// A Node of the same document, for a changed copy of one of its values.
  Node with(const Value& value) const { return {*document_, value}; }

  const Value& value() const;
  /// Of the member that this is.
  const std::string& name() const { return value().name; }
  bool is_array() const { return *this && value_->is_array(); }
  bool is_object() const { return *this && value_->is_object(); }

  /// False if it is missing or null.
  explicit operator bool() const { return !missing_ && !value_->is_null(); }

  /// A member that may be missing, as may this object. Only reading its value is then an error.
  Node operator[](std::string_view name) const;
  std::optional<Node> find(std::string_view name) const;
  /// `example` is a value to suggest if the member is missing.
  Node require(std::string_view name, std::string_view example = {}) const;
  std::optional<Node> at_most_one_of(const std::vector<std::string_view>& names) const;
  Node exactly_one_of(const std::vector<std::string_view>& names) const;
  /// Refuses a member that is not among `names`, or that is given twice.
  void allow_only(const std::vector<std::string_view>& names) const;

  // Without a `limit`, that of the document's rules holds.
  std::vector<Node> members() const;
  std::vector<std::string> names() const;
  std::vector<Node> elements(std::optional<std::size_t> limit = {}) const;
  std::vector<Node> nonempty_elements(std::optional<std::size_t> limit = {}) const;

  /// A string, or a number or truth value as it was written.
  const std::string& text() const;
  std::string text_or_empty() const { return *this ? text() : std::string(); }
  /// The position of the text among `words`.
  std::size_t choice(const std::vector<std::string_view>& words) const;
  bool boolean() const;
  bool is_true() const { return *this && boolean(); }

  /// It is exact for every integer of 64 bits.
  long double number() const;
  double number(double least, double most) const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  std::uint64_t count(double least = 0, double most = kLargestCount) const;
  std::uint64_t count_or_zero() const { return *this ? count() : 0; }

  double seconds() const { return number(0, kLongestSeconds); }
  std::optional<double> seconds_if_any() const { return *this ? std::optional(seconds()) : std::nullopt; }
  /// Seconds from some instant, in either direction.
  double offset() const { return number(-kLongestSeconds, kLongestSeconds); }
  Duration milliseconds(double most = kLongestSeconds * 1e3) const;

  [[noreturn]] void refuse(std::string_view problem) const;

  /// Returns `action()`, and names this place in any UsageError that has no place in this document yet.
  template <typename Action>
  auto blame(const Action& action) const -> decltype(action()) {
    try {
      return action();
    } catch (const UsageError& error) {
      if (is_placed(error)) throw;
      refuse(error.what());
    }
  }

 private:
  bool is_placed(const UsageError& error) const;
  const Value& object() const;
  std::vector<Node> entries(std::size_t limit) const;
  long double whole_number(long double least, long double most) const;

  const Document* document_;
  const Value* value_;                  ///< The innermost one that exists.
  std::optional<std::string> missing_;  ///< The name of the member that `value_` lacks.
};

/// `did you mean "name"?`, or else the list of `names`.
std::string suggest(std::string_view word, const std::vector<std::string_view>& names);

}  // namespace hello::json
