#pragma once

#include <optional>
#include <string>
#include <vector>

namespace hello::report {

/// Rows of untrusted text. The first row is the heading.
using Row = std::vector<std::string>;
using Table = std::vector<Row>;

/// Whether a column holds only figures, which read best when aligned to the right.
bool holds_figures(const Table& table, std::size_t column);

/// Whether two rows agree in all but their first cell, which is the label.
bool same_figures(const Row& a, const Row& b);

/// Drops the columns, from `first` on, that have nothing under their heading.
void drop_empty_columns(Table& table, std::size_t first = 0);

/// In aligned columns, safe for a terminal.
std::string table_text(const Table& table);

/// Whether no line of its text is wider than `columns`.
bool fits_within(const Table& table, std::size_t columns);

/// Its text without as many of the `dispensable` columns, in that order, as it takes to fit a terminal,
/// which would otherwise break a line in the middle of a figure. A table that cannot be made to fit stays
/// whole.
std::string table_text_within(const Table& table, std::size_t columns, const Row& dispensable);

/// A number for a CSV file: no separators, and empty when there is no data.
std::string csv_number(std::optional<double> value);
/// RFC 4180, with `\n` line ends. A cell that a spreadsheet would run as a formula gets a leading apostrophe.
std::string table_csv(const Table& table);

}  // namespace hello::report
