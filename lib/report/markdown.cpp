#include "report/markdown.hpp"

#include <fmt/format.h>
#include <cctype>

#include "base/text.hpp"

namespace hello::report {
namespace {

/// Besides markup, a forge acts on mentions, references to issues, and bare links.
std::string markdown_text(std::string_view text) {
  std::string out;
  const std::string safe = printable(text, 2000);
  for (std::size_t i = 0; i < safe.size(); ++i) {
    const char c = safe[i];
    const bool is_inside_word = c == '_' && i > 0 && i + 1 < safe.size() &&
                                std::isalnum(static_cast<unsigned char>(safe[i - 1])) != 0 &&
                                std::isalnum(static_cast<unsigned char>(safe[i + 1])) != 0;
    if (std::string_view("\\`*_[]<>|~&#$!").find(c) != std::string_view::npos && !is_inside_word) out += '\\';
    out += c;
    if (c == '@' || c == '#' || (c == ':' && safe.compare(i, 3, "://") == 0)) out += "&#8203;";
  }
  return out;
}

}  // namespace

std::string markdown_start(std::string_view title) {
  return fmt::format("{}### {}\n", kMarkdownMark, markdown_text(title));
}

std::string markdown_heading(std::string_view text) {
  return fmt::format("\n#### {}\n", markdown_text(text));
}

std::string markdown_verdict(std::string_view text) {
  const std::string_view word = take_until(text, ':');
  return fmt::format("\n**{}**:{}\n", markdown_text(word), markdown_text(text));
}

std::string markdown_paragraph(std::string_view text) {
  return text.empty() ? "" : fmt::format("\n{}\n", markdown_text(text));
}

std::string markdown_list(const std::vector<std::string>& items) {
  std::string text = items.empty() ? "" : "\n";
  for (const std::string& item : items) text += fmt::format("- {}\n", markdown_text(item));
  return text;
}

std::string markdown_table(const Table& table) {
  if (table.size() < 2) return {};
  std::string text = "\n";
  for (const Row& row : table) {
    for (const std::string& cell : row) text += fmt::format("| {} ", markdown_text(cell));
    text += "|\n";
    if (&row != &table.front()) continue;
    for (std::size_t column = 0; column < row.size(); ++column)
      text += column > 0 && holds_figures(table, column) ? "|--:" : "|:--";
    text += "|\n";
  }
  return text;
}

}  // namespace hello::report
