#pragma once

#include <nlohmann/json_fwd.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "workloads/scenario/json_body.hpp"

namespace hello::load::scenario {

/// A part of a JSON document that knows its path. Whatever is not as asked for throws a UsageError that
/// begins with that path and ends with its line.
class Node {
 public:
  /// Allows comments. Refuses repeated members, and nesting or counts past the limits.
  static Node parse(std::string_view text);

  /// The name of the member that this is.
  const std::string& name() const { return name_; }
  JsonValue::Type type() const;
  bool is_array() const { return type() == JsonValue::Type::kArray; }
  bool is_object() const { return type() == JsonValue::Type::kObject; }

  std::vector<Node> members() const;
  /// At least one, and at most `limit`.
  std::vector<Node> elements(std::size_t limit) const;
  void allow_only(const std::vector<std::string_view>& names) const;
  std::optional<Node> find(const std::string& name) const;
  /// `example` is a value to suggest if the member is missing.
  Node require(const std::string& name, std::string_view example) const;

  std::optional<Node> at_most_one_of(const std::vector<std::string_view>& names) const;
  Node exactly_one_of(const std::vector<std::string_view>& names) const;

  /// A string, or a number or truth value as JSON writes it.
  std::string text() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  long double number() const;
  bool boolean() const;
  /// The position of the text among `words`.
  std::size_t choice(const std::vector<std::string_view>& words) const;
  std::string json() const;

  [[noreturn]] void fail(std::string_view problem) const;

  /// Returns `action()`, and puts the path in front of any UsageError.
  template <typename Action>
  auto blame(const Action& action) const -> decltype(action()) {
    try {
      return action();
    } catch (const Error&) {
      throw;
    } catch (const UsageError& error) {
      fail(error.what());
    }
  }

 private:
  /// An error that names its place already.
  struct Error : UsageError {
    using UsageError::UsageError;
  };

  Node child(const nlohmann::ordered_json& value, const std::string& name) const;
  const nlohmann::ordered_json& object() const;

  std::shared_ptr<const nlohmann::ordered_json> value_;
  std::shared_ptr<const std::string> source_;  ///< The whole document, for finding a line.
  std::string name_;
  std::string path_;
};

/// "did you mean ...?", or else the list of `names`.
std::string suggest(std::string_view word, const std::vector<std::string_view>& names);

}  // namespace hello::load::scenario
