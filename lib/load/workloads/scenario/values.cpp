#include "load/workloads/scenario/values.hpp"

#include <fmt/format.h>

namespace hello::load::scenario {

std::size_t Source::draw(Random& random, std::uint64_t number, std::vector<std::string>& values) const {
  if (kind == Kind::kTable) {
    const std::size_t row = random.below(rows.size());
    for (std::size_t i = 0; i < rows[row].size(); ++i) values[first_slot + i] = rows[row][i];
    return row;
  }
  const std::uint64_t offset =
      kind == Kind::kCounter ? number : random.below(static_cast<std::uint64_t>(most - least) + 1);
  const fmt::format_int digits(static_cast<std::int64_t>(static_cast<std::uint64_t>(least) + offset));
  values[first_slot].assign(digits.data(), digits.size());
  return 0;
}

}  // namespace hello::load::scenario
