#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace hello::server::stubs {

/// A regular expression that must match a whole text, in which `.` also matches a line break, as in WireMock.
/// Any thread may use it.
class Regex {
 public:
  /// Throws a UsageError.
  explicit Regex(const std::string& pattern);

  bool matches(std::string_view text) const;
  /// What group `number`, from 1, matched in `text`, which must match.
  std::string_view group(std::string_view text, int number) const;

 private:
  std::shared_ptr<const re2::RE2> utf8_;
  std::shared_ptr<const re2::RE2> bytes_;  ///< For text that is not UTF-8, such as an upload.
  std::string prefix_;                     ///< What every matching text starts with.
};

}  // namespace hello::server::stubs
