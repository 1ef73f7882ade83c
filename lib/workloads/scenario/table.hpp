#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hello::load::scenario {

/// Rows of text cells in one block of memory, so that a cell costs only four bytes more than its text.
class Table {
 public:
  Table() = default;
  explicit Table(std::size_t columns) : columns_(columns) {}

  void add_cell(std::string_view text) {
    text_ += text;
    offsets_.push_back(static_cast<std::uint32_t>(text_.size()));
  }
  /// Call it after each `columns` cells. `line` is where the row is in a CSV file, or 0.
  void end_row(std::size_t line = 0) { lines_.push_back(static_cast<std::uint32_t>(line)); }

  std::size_t columns() const { return columns_; }
  std::size_t rows() const { return lines_.size(); }
  std::size_t line(std::size_t row) const { return lines_[row]; }

  std::string_view cell(std::size_t row, std::size_t column) const {
    const std::size_t index = row * columns_ + column;
    return {text_.data() + offsets_[index], offsets_[index + 1] - offsets_[index]};
  }

 private:
  std::size_t columns_ = 1;
  std::string text_;
  std::vector<std::uint32_t> offsets_{0};
  std::vector<std::uint32_t> lines_;
};

inline constexpr std::size_t kMaxCsvRows = 1'000'000;

/// Whether both name one column, as `First Name` and `first_name` do.
bool is_same_column(std::string_view a, std::string_view b);

/// Reads the named `columns` of a CSV file, in that order. `text` is UTF-8 without a byte-order mark.
///
/// The header is the first row that has these names, split at commas, semicolons, tabs or bars. Rows above it
/// and blank rows are skipped. Throws a UsageError that begins with the line.
Table read_csv(std::string_view text, const std::vector<std::string>& columns);

/// The names in the header, for a reader that wants every column. Lines of one cell above it are a title.
std::vector<std::string> csv_columns(std::string_view text);

}  // namespace hello::load::scenario
