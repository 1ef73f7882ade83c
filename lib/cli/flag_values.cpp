#include "cli/flag_values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"

namespace hello {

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
