#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "base/random.hpp"
#include "load/workloads/scenario/template.hpp"

namespace hello::load::scenario {

/// Where a variable's values come from. A list is a table with one column.
struct Source {
  enum class Kind { kTable, kRange, kCounter };

  Kind kind = Kind::kTable;
  std::size_t first_slot = 0;  ///< A table's columns fill the slots from here on.
  std::vector<std::vector<std::string>> rows;
  std::int64_t least = 0;  ///< Of a range or a counter.
  std::int64_t most = 0;

  /// Stores a round's values, and returns a table's chosen row. `number` is that of the round's first
  /// request.
  std::size_t draw(Random& random, std::uint64_t number, std::vector<std::string>& values) const;
};

/// A value that templates can name: a variable, a table's column or a capture.
struct Slot {
  static constexpr std::size_t kCaptured = SIZE_MAX;

  std::string name;
  std::size_t source = kCaptured;
  std::set<Place> places;  ///< Everywhere that it is used.
};

}  // namespace hello::load::scenario
