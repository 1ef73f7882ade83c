#include "report/table.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace hello::report {
namespace {

constexpr std::size_t kLongestCell = 1000;
constexpr std::size_t kLongestFigure = 24;

bool starts_formula(std::string_view text) {
  return trim(text).substr(0, 1).find_first_of("=+-@") == 0;
}

std::string csv_cell(std::string_view raw) {
  const std::string text = printable(raw, kLongestCell);
  if (to_double(text)) return printable(raw);
  std::string cell = starts_formula(text) ? "'" : "";
  for (std::size_t i = 0; i < text.size(); ++i) {
    cell.append(text[i] == '"' ? 2 : 1, text[i]);
    // Where the list separator is a semicolon, a spreadsheet starts a new cell there.
    if (text[i] == ';' && starts_formula(std::string_view(text).substr(i + 1))) cell += '\'';
  }
  return cell.find_first_of(",\";") == std::string::npos ? cell : '"' + cell + '"';
}

}  // namespace

bool holds_figures(const Table& table, std::size_t column) {
  return std::all_of(table.begin() + 1, table.end(), [&](const Row& row) {
    if (column >= row.size() || row[column].empty() || row[column] == "n/a") return true;
    return row[column].find_first_of("0123456789+-") == 0 && row[column].size() <= kLongestFigure;
  });
}

bool same_figures(const Row& a, const Row& b) {
  return std::equal(a.begin() + 1, a.end(), b.begin() + 1, b.end());
}

void drop_empty_columns(Table& table, std::size_t first) {
  for (std::size_t column = table[0].size(); column-- > first;) {
    if (!std::all_of(table.begin() + 1, table.end(), [&](const Row& row) { return row[column].empty(); }))
      continue;
    for (Row& row : table) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
  }
}

std::string table_text(const Table& table) {
  std::vector<std::size_t> widths;
  for (const Row& row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], columns_of(printable(row[i])));
  }
  std::vector<bool> to_the_right(widths.size());
  for (std::size_t i = 1; i < widths.size(); ++i) to_the_right[i] = holds_figures(table, i);
  std::string text;
  for (const Row& row : table) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      const std::string padding(widths[i] - columns_of(cell), ' ');
      line.append(to_the_right[i] ? padding : cell).append(to_the_right[i] ? cell : padding).append("  ");
    }
    text.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
  }
  return text;
}

bool fits_within(const Table& table, std::size_t columns) {
  const std::string text = table_text(table);
  for (std::string_view rest = text; !rest.empty();) {
    if (columns_of(take_until(rest, '\n')) > columns) return false;
  }
  return true;
}

std::string table_text_within(const Table& table, std::size_t columns, const Row& dispensable) {
  Table narrower = table;
  for (const std::string& heading : dispensable) {
    if (fits_within(narrower, columns)) break;
    const auto column = std::ranges::find(narrower[0], heading) - narrower[0].begin();
    for (Row& row : narrower) {
      if (column < std::ssize(row)) row.erase(row.begin() + column);
    }
  }
  return table_text(fits_within(narrower, columns) ? narrower : table);
}

std::string csv_number(std::optional<double> value) {
  return value ? fmt::format("{:.10g}", *value) : "";
}

std::string table_csv(const Table& table) {
  std::string text;
  for (const Row& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) text.append(i == 0 ? "" : ",").append(csv_cell(row[i]));
    text += '\n';
  }
  return text;
}

}  // namespace hello::report
