#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"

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

/// The error for two flags that cannot go together. `why` completes "--a and --b contradict each other: ".
UsageError contradiction(std::string_view a, std::string_view b, std::string_view why);

/// The position of `value` among `choices`, in any letter case. Otherwise throws a UsageError that lists
/// them.
std::size_t parse_choice(std::string_view value, const std::vector<std::string_view>& choices);

}  // namespace hello
