#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "base/random.hpp"
#include "workloads/scenario/table.hpp"
#include "workloads/scenario/template.hpp"

namespace hello::load::scenario {

/// Where a variable's values come from. A list is a table with one column.
struct Source {
  enum class Kind : std::uint8_t {
    kTable,
    kRange,
    kCounter,
    kUuid,
    kRfc3339,
    kUnixSeconds,
    kUnixMilliseconds
  };
  enum class Order : std::uint8_t { kRandom, kSequence, kUnique };

  std::string name;
  Kind kind = Kind::kTable;
  Order order = Order::kRandom;  ///< Of a table's rows.
  bool is_per_user = false;
  bool is_escaped = true;
  bool is_used_in_setup = false;
  bool is_used_in_rounds = false;

  std::size_t first_slot = 0;  ///< A table's columns fill the slots from here on.
  Table table;
  std::set<std::size_t> json_columns;
  std::string file;        ///< The CSV file that `table` came from, printable, or empty.
  std::int64_t least = 0;  ///< Of a range or a counter.
  std::int64_t most = 0;

  bool is_used() const { return is_used_in_setup || is_used_in_rounds; }

  void store_row(std::size_t row, Values& values) const;
  /// Stores a new value, or a random row. A counter gives `least + number`.
  void draw(Random& random, std::uint64_t number, Values& values) const;

  /// For a message: `users.csv, line 7: the value`, or `value 3`.
  std::string describe_row(std::size_t row) const;
};

/// A value that templates can name: a variable, a table's column or a capture.
struct Slot {
  std::string name;
  std::optional<std::size_t> source;  ///< Empty for a capture.
  std::size_t captured_by = 0;        ///< A capture's step.
  bool is_secret = false;             ///< Whatever its name and value.
  std::set<Place> places;             ///< Everywhere that it is used.
};

}  // namespace hello::load::scenario
