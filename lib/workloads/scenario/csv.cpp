#include "workloads/scenario/table.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <span>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello::load::scenario {
namespace {

constexpr std::string_view kDelimiters = ",;\t|";
constexpr std::size_t kMaxHeaderLine = 20;
constexpr std::size_t kMaxColumns = 16'384;  ///< As in a spreadsheet.

[[noreturn]] void fail(std::size_t line, std::string_view problem) {
  throw UsageError(fmt::format("line {}: {}", line, problem));
}

/// Removes and returns the first line, which ends in LF, CRLF or CR.
std::string_view take_line(std::string_view& text) {
  const auto end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

/// Splits text into rows with libcsv. It feeds libcsv line by line, to know where each row starts.
class RowReader {
 public:
  RowReader(std::string_view text, char delimiter, std::size_t first_line)
      : text_(text), next_line_(first_line) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
    csv_set_blk_size(&parser_, 1 << 16);
    if (delimiter == '\t') csv_set_space_func(&parser_, [](unsigned char c) { return c == ' ' ? 1 : 0; });
  }
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;
  ~RowReader() { csv_free(&parser_); }

  /// Moves to the next row that is not blank. False at the end.
  bool next() {
    while (!text_.empty()) {
      read_row();
      if (std::ranges::any_of(cells(), [](const std::string& cell) { return !cell.empty(); })) return true;
    }
    return false;
  }

  std::span<const std::string> cells() const { return {cells_.data(), size_}; }
  std::size_t line() const { return line_; }

 private:
  void read_row() {
    size_ = 0;
    line_ = next_line_++;
    has_ended_ = false;
    const std::string_view first = take_line(text_);
    if (trim(first).empty()) return;
    // A quote inside an unquoted cell is plain text, as in 5" disk. A row that starts a quoted cell must
    // follow the rules, or an unclosed quote would swallow the rows up to the next one.
    for (feed(first); !has_ended_; ++next_line_) {
      if (text_.empty()) fail(line_, "a quote is not closed");
      csv_set_opts(&parser_, CSV_STRICT);
      feed(take_line(text_));
    }
    csv_set_opts(&parser_, 0);
    if (size_ > kMaxColumns) fail(line_, "past the limit of 16,384 columns");
  }

  void feed(std::string_view line) {
    const auto on_cell = [](void* data, std::size_t size, void* self) {
      static_cast<RowReader*>(self)->add_cell({static_cast<const char*>(data), size});
    };
    const auto on_row = [](int /*terminator*/, void* self) {
      static_cast<RowReader*>(self)->has_ended_ = true;
    };
    for (const std::string_view piece : {line, std::string_view("\n")}) {
      if (csv_parse(&parser_, piece.data(), piece.size(), on_cell, on_row, this) != piece.size())
        fail(line_, R"(a quote is not closed; inside quotes, write a quote as "")");
    }
  }

  void add_cell(std::string_view text) {
    if (size_++ >= kMaxColumns) return;
    if (size_ > cells_.size()) cells_.emplace_back();
    cells_[size_ - 1] = text;
  }

  csv_parser parser_{};
  std::string_view text_;
  std::size_t next_line_;
  std::size_t line_ = 0;
  std::vector<std::string> cells_;  ///< Reused: the row is the first `size_`.
  std::size_t size_ = 0;
  bool has_ended_ = false;
};

struct HeaderRow {
  std::string_view text;  ///< From the header's line to the end of the file.
  std::size_t line = 0;
  char delimiter = ',';
  std::vector<std::string> names;

  bool has(std::string_view column) const {
    return std::ranges::any_of(names, [&](const std::string& name) { return is_same_column(name, column); });
  }
};

/// The first of the top lines that has the most of `columns`, with the delimiter that gives it the most
/// cells.
HeaderRow find_header(std::string_view text, const std::vector<std::string>& columns) {
  HeaderRow best;
  std::ptrdiff_t best_count = -1;
  for (std::size_t line = 1; line <= kMaxHeaderLine && !text.empty(); ++line) {
    const std::string_view from_here = text;
    const std::string_view first = take_line(text);
    if (std::ranges::count(first, '"') % 2 != 0) continue;
    for (const char delimiter : kDelimiters) {
      try {
        RowReader row(first, delimiter, line);
        if (!row.next()) continue;
        const HeaderRow header{from_here, line, delimiter, {row.cells().begin(), row.cells().end()}};
        const auto count = std::ranges::count_if(columns, [&](const auto& name) { return header.has(name); });
        const bool splits_better =
            line == best.line && count == best_count && header.names.size() > best.names.size();
        if (count <= best_count && !splits_better) continue;
        best = header;
        best_count = count;
      } catch (const UsageError&) {
        continue;  // The line is no row with this delimiter.
      }
    }
  }
  if (best.line == 0) fail(1, "there is no header; the first row must name the columns");
  return best;
}

/// A missing column's error quotes no cell: in a file without a header, they may be passwords.
std::size_t position_of(const std::string& column, const HeaderRow& header) {
  const std::vector<std::string>& names = header.names;
  const bool is_exact = std::ranges::count(names, column) > 0;
  const auto matches = [&](const std::string& name) {
    return is_exact ? name == column : is_same_column(name, column);
  };
  const auto found = std::ranges::find_if(names, matches);
  if (found == names.end()) {
    const std::string_view similar = closest_match(column, {names.begin(), names.end()});
    const bool is_typo = !similar.empty() && similar.size() <= column.size() + 2;
    fail(header.line, fmt::format("there is no column \"{}\"; {}", printable(column, 40),
                                  is_typo ? fmt::format("did you mean \"{}\"?", printable(similar))
                                          : "the first row must name the columns"));
  }
  if (std::ranges::count_if(names, matches) > 1)
    fail(header.line, fmt::format("two columns are named \"{}\"; rename one", printable(column, 40)));
  return static_cast<std::size_t>(found - names.begin());
}

void check_is_text(std::string_view text) {
  const auto is_text = [](std::string_view bytes) {
    return is_utf8(bytes) && bytes.find('\0') == std::string_view::npos;
  };
  if (is_text(text)) return;
  std::size_t line = 1;
  while (is_text(take_line(text))) ++line;
  fail(
      line,
      R"(this is not UTF-8 text; save the file as CSV UTF-8, or give the variable a "charset" like "windows-1252")");
}

}  // namespace

bool is_same_column(std::string_view a, std::string_view b) {
  const auto folded = [](char c) { return c == ' ' || c == '-' ? '_' : to_lower(c); };
  return std::ranges::equal(trim(a), trim(b), {}, folded, folded);
}

std::vector<std::string> csv_columns(std::string_view text) {
  check_is_text(text);
  const auto names_in = [](std::string_view rest) {
    std::vector<std::string> names = find_header(rest, {}).names;
    std::erase(names, "");
    return names;
  };
  std::vector<std::string> first = names_in(text);
  for (std::size_t line = 0; line < 3 && !trim(text).empty(); ++line, take_line(text)) {
    if (std::vector<std::string> names = names_in(text); names.size() > 1) return names;
  }
  return first;
}

Table read_csv(std::string_view text, const std::vector<std::string>& columns) {
  check_is_text(text);
  const HeaderRow header = find_header(text, columns);
  std::vector<std::size_t> positions;
  positions.reserve(columns.size());
  for (const std::string& column : columns) positions.push_back(position_of(column, header));

  Table table(columns.size());
  RowReader row(header.text, header.delimiter, header.line);
  row.next();
  while (row.next()) {
    const std::span<const std::string> cells = row.cells();
    if (std::ranges::equal(cells, header.names)) continue;  // Files that were joined repeat the header.
    const auto extra = cells.subspan(std::min(cells.size(), header.names.size()));
    if (std::ranges::any_of(extra, [](const std::string& cell) { return !cell.empty(); }) ||
        std::ranges::any_of(positions, [&](std::size_t position) { return position >= cells.size(); })) {
      fail(row.line(),
           fmt::format("this row has {} cells, but the header has {}{}", cells.size(), header.names.size(),
                       extra.empty() ? "" : "; put quotes around a cell that holds the delimiter"));
    }
    if (table.rows() == kMaxCsvRows) fail(row.line(), "past the limit of 1,000,000 rows");
    for (const std::size_t position : positions) table.add_cell(cells[position]);
    table.end_row(row.line());
  }
  if (table.rows() == 0) fail(header.line, "there are no rows under the header");
  return table;
}

}  // namespace hello::load::scenario
