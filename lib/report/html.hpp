#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/run_parts.hpp"
#include "report/table.hpp"

// The parts of a page. Arguments are untrusted text, except for those named `html`.

namespace hello::report {

/// For an element or a quoted attribute, in HTML or SVG.
std::string escape(std::string_view text);

/// The answer that a page leads with. Empty if `text` is.
std::string html_headline(std::string_view text);

/// `text` is a verdict line, such as `FAILED: no response was valid`.
std::string html_verdict(bool passed, std::string_view text);

/// A figure that a page shows large, with a line of detail under it.
struct Tile {
  std::string label;
  std::string figure;
  std::string detail;
  bool is_bad = false;
};
std::string html_tiles(const std::vector<Tile>& tiles);

/// The lines of `check_lines`, with the missed limits first.
std::string html_checks(std::vector<Fact> checks);

std::string html_list(const std::vector<std::string>& items);
std::string html_facts(const std::vector<Fact>& facts);
std::string html_note(std::string_view text);

std::string html_paragraph(std::string_view text);

/// Opens at a click on `summary`. Empty if `html` is.
std::string html_folded(std::string_view summary, std::string_view html);

/// What a table does on a narrow screen. One of figures reads best as it is, and one of sentences with each
/// cell on a line of its own.
enum class OnPhone { kScrolls, kStacks };

/// Empty if the table has only its heading.
std::string html_table(const Table& table, OnPhone on_phone = OnPhone::kScrolls);

/// Empty if `html` is.
std::string html_section(std::string_view heading, std::string_view html);

/// Side by side where there is room.
std::string html_figures(const std::vector<std::string>& html);

/// A whole page, which runs no script and loads nothing.
std::string html_page(std::string_view title, std::string_view subtitle, std::string_view html);

}  // namespace hello::report
