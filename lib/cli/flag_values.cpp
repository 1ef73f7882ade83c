#include "cli/flag_values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <mutex>
#include <set>

#include "base/text.hpp"
#include "cli/option.hpp"

namespace hello {

bool parse_switch(std::string_view text) {
  const auto is_text = [&](std::string_view word) { return iequals(word, text); };
  if (std::ranges::any_of(split("true,t,yes,y,on,1", ','), is_text)) return true;
  if (std::ranges::any_of(split("false,f,no,n,off,0", ','), is_text)) return false;
  throw UsageError(fmt::format("'{}' is not true or false", printable(text)));
}

void refuse_bare_time(std::string_view text, double from_seconds) {
  if (to_double(trim(text)) >= from_seconds)
    throw UsageError(fmt::format("'{0}' has no unit; write {0}ms or {0}s", trim(text)));
}

Duration parse_timeout(std::string_view text) {
  refuse_bare_time(text, 100);
  return parse_positive_duration(text);
}

double parse_share(std::string_view text) {
  if (const double number = to_double(trim(text)).value_or(0); number >= 0.1) {
    throw UsageError(fmt::format("'{0}' has no unit; write {0}%{1}", trim(text),
                                 number > 1 ? "" : fmt::format(" or {:.6g}%", number * 100)));
  }
  return parse_fraction(text);
}

void print_warning(const std::string& message) {
  static std::mutex mutex;
  static std::set<std::string> printed;
  const std::scoped_lock lock(mutex);
  if (printed.insert(message).second) std::fputs(fmt::format("Warning: {}\n", message).c_str(), stderr);
}

UsageError contradiction(std::string_view a, std::string_view b, std::string_view why) {
  return UsageError{fmt::format("--{} and --{} contradict each other: {}", a, b, why)};
}

std::size_t parse_choice(std::string_view value, const std::vector<std::string_view>& choices) {
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (iequals(trim(value), choices[i])) return i;
  }
  throw UsageError(fmt::format("'{}' is not one of {}", printable(value), fmt::join(choices, ", ")));
}

}  // namespace hello
