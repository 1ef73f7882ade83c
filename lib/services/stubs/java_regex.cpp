#include "services/stubs/java_regex.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "base/errors.hpp"

namespace hello::server::stubs {
namespace {

/// The first construct that both dialects take and read differently, or nothing.
std::string_view find_false_friend(std::string_view rest) {
  static const Regex unicode_flag(R"(^\(\?[a-zA-Z-]*U)");
  bool is_in_class = false;
  const auto take = [&](std::string_view token) {
    const bool is_next = rest.starts_with(token);
    if (is_next) rest.remove_prefix(token.size());
    return is_next;
  };
  while (!rest.empty()) {
    if (take("\\Q")) {
      rest.remove_prefix(std::min(rest.find("\\E"), rest.size()));
    } else if (take("\\v")) {
      return "\\v";
    } else if (take("\\01") || take("\\02") || take("\\03") || take("\\00")) {
      // RE2 reads three digits, and Java four.
      if (rest.size() >= 2 && rest.find_first_not_of("01234567") >= 2) return "an octal escape";
    } else if (is_in_class && rest.starts_with('[')) {
      return "a class inside a class";
    } else if (is_in_class && rest.starts_with("&&")) {
      return "&& inside a class";
    } else if (take("[")) {
      is_in_class = true;
      take("^");
      take("]");
    } else if (take("]")) {
      is_in_class = false;
    } else if (!is_in_class && rest.starts_with("(?") && unicode_flag.occurs_in(rest)) {
      return "the flag U";
    } else {
      rest.remove_prefix(rest.starts_with('\\') && rest.size() > 1 ? 2 : 1);
    }
  }
  return {};
}

}  // namespace

Regex java_regex(const std::string& pattern) {
  if (const std::string_view found = find_false_friend(pattern); !found.empty())
    throw UsageError(fmt::format("{} is not supported, since RE2 does not read it as Java does", found));
  return Regex(pattern, Regex::Dot::kMatchesLineBreak);
}

}  // namespace hello::server::stubs
