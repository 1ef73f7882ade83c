#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/table.hpp"

namespace hello::report {

// The parts of a page of Markdown, as for a pull request. All arguments are untrusted text.

/// What every such page begins with. A job can find its earlier comment by it.
inline constexpr std::string_view kMarkdownMark = "<!-- performance -->\n";

std::string markdown_start(std::string_view title);
std::string markdown_heading(std::string_view text);
/// `text` is a verdict line, such as `FAILED: no response was valid`.
std::string markdown_verdict(std::string_view text);
std::string markdown_paragraph(std::string_view text);
std::string markdown_list(const std::vector<std::string>& items);
/// Empty if the table has only its heading.
std::string markdown_table(const Table& table);

}  // namespace hello::report
