#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/summary.hpp"
#include "report/table.hpp"

// The parts of a page. Arguments are untrusted text, except for those named `html`.

namespace hello::report {

/// For an element or a quoted attribute, in HTML or SVG.
std::string escape(std::string_view text);

/// The answer that a page leads with. Empty if `text` is.
std::string html_headline(std::string_view text);

std::string html_verdict(bool passed, std::string_view text);
std::string html_list(const std::vector<std::string>& items);
std::string html_facts(const std::vector<Fact>& facts);
std::string html_note(std::string_view text);

/// Empty if the table has only its heading.
std::string html_table(const Table& table);

/// Empty if `html` is.
std::string html_section(std::string_view heading, std::string_view html);

/// Side by side where there is room.
std::string html_figures(const std::vector<std::string>& html);

/// A whole page, which runs no script and loads nothing.
std::string html_page(std::string_view title, std::string_view subtitle, std::string_view html);

}  // namespace hello::report
