#include "cli/flag_warnings.hpp"

#include <fmt/format.h>

#include <set>

#include "base/text.hpp"

namespace hello {

void print_warning(const std::string& message) {
  static std::set<std::string> printed;
  if (printed.insert(message).second) fmt::print(stderr, "Warning: {}\n", message);
}

std::optional<std::string> milliseconds_warning(std::string_view flag, std::string_view text) {
  const std::uint64_t number = to_unsigned(trim(text)).value_or(0);
  if (number < 100 || (number % 60 == 0 && number % 500 != 0)) return std::nullopt;
  return fmt::format("--{0}: {1} means {1} seconds; write {1}ms or {1}s", flag, number);
}

}  // namespace hello
