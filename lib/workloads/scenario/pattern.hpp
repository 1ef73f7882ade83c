#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace hello::load::scenario {

/// A regular expression in RE2's syntax, which matches in linear time. Threads may share one.
class Pattern {
 public:
  /// Throws a UsageError that says what is wrong with it.
  explicit Pattern(const std::string& text);

  const std::string& text() const;
  int group_count() const;

  bool occurs_in(std::string_view text) const;
  /// The first group of the first match, or the whole match if the pattern has no group.
  std::optional<std::string_view> extract(std::string_view text) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace hello::load::scenario
