#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace hello {

/// A regular expression in RE2's syntax, which matches in linear time. Threads may share one.
/// Text that is not UTF-8, such as an upload or a binary message, is matched byte by byte.
class Regex {
 public:
  enum class Dot : bool { kStopsAtLineBreak, kMatchesLineBreak };

  /// Throws a UsageError that says what is wrong with it.
  explicit Regex(const std::string& pattern, Dot dot = Dot::kStopsAtLineBreak);

  /// The pattern that matches just `literal`.
  static std::string quote(std::string_view literal);

  const std::string& text() const;
  int group_count() const;

  /// Whether all of `text` matches.
  bool matches(std::string_view text) const;
  /// What group `number`, from 1, matched in a text for which `matches` holds.
  std::string_view group(std::string_view text, int number) const;

  bool occurs_in(std::string_view text) const;
  /// The first group of the first occurrence, or all of that if the pattern has no group.
  std::optional<std::string_view> extract(std::string_view text) const;

 private:
  const re2::RE2& for_whole(std::string_view text) const;

  std::shared_ptr<const re2::RE2> utf8_;
  std::shared_ptr<const re2::RE2> bytes_;
  std::string prefix_;  ///< What every text that matches as a whole starts with.
};

}  // namespace hello
