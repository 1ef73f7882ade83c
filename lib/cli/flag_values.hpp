#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"
#include "base/units.hpp"

namespace hello {

/// Returns `parse()`, and puts the flag's name in front of any UsageError.
template <typename Parse>
auto for_flag(std::string_view name, const Parse& parse) -> decltype(parse()) {
  try {
    return parse();
  } catch (const UsageError& error) {
    throw UsageError("--" + std::string(name) + ": " + error.what());
  }
}

inline void require(bool condition, std::string_view otherwise) {
  if (!condition) throw UsageError(std::string(otherwise));
}

template <std::uint64_t kLeast, std::uint64_t kMost>
std::uint64_t count_in(std::string_view text) {
  return count_between(kLeast, kMost)(text);
}

template <std::uint64_t kLeast, std::uint64_t kMost>
std::uint64_t size_in(std::string_view text) {
  return size_between(kLeast, kMost)(text);
}

// A number with no unit means seconds, or a fraction of one. Other tools read it as milliseconds, or as
// percent. These refuse a number that is large enough for either reading, and show both spellings.
void refuse_bare_time(std::string_view text, double from_seconds);
/// A positive duration that is no bare number from 100 up.
Duration parse_timeout(std::string_view text);
double parse_share(std::string_view text);

/// Prints a line on standard error, unless this process has printed the same one before.
void print_warning(const std::string& message);

/// The error for two flags that cannot go together. `why` completes "--a and --b contradict each other: ".
UsageError contradiction(std::string_view a, std::string_view b, std::string_view why);

/// The position of `value` among `choices`, in any letter case. Otherwise throws a UsageError that lists
/// them.
std::size_t parse_choice(std::string_view value, const std::vector<std::string_view>& choices);

}  // namespace hello
