// Tells which shell a text of commands was written for. The declaration is in shell_words.hpp.

#include <algorithm>

#include "base/regex.hpp"
#include "base/text.hpp"
#include "import/shell_words.hpp"

namespace hello::load::import {
namespace {

bool ends_line(std::string_view rest) {
  return trim(rest.substr(0, rest.find('\n'))).empty() && rest.find('\n') != std::string_view::npos;
}

}  // namespace

Shell shell_of(std::string_view text) {
  static const Regex kCmdlet(
      R"((?i)^(\$\w+ *= *)?(New-Object|Invoke-WebRequest|Invoke-RestMethod|iwr|irm)\b)");
  // For bash, browsers write single quotes.
  static const Regex kBrowsersHeader(R"((?i)^"(sec-fetch-|sec-ch-ua|accept-language: [\w,-]+;q=))");
  static const Regex kVariable(R"(^\$[{A-Z])");
  static const Regex kBacktickAtEnd(R"(\A(\s*(#.*)?\n)*[ \t]*curl.* `[ \t]*\n)");
  if (kBacktickAtEnd.occurs_in(text)) return Shell::kPowerShell;
  // The first sign decides.
  bool is_quoted = false;
  std::size_t at = text.find_first_not_of(" \t\n");
  for (; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    const bool begins_line = at == 0 || text[at - 1] == '\n';
    if (is_quoted) {
      if (kVariable.occurs_in(rest.substr(0, 2))) return Shell::kBash;
      for (const std::string_view sign : {"\"\"", "\"%\"", "\"^\n", "^\\^\"", "^%^", "^{", "^["}) {
        if (rest.starts_with(sign)) return Shell::kCmd;
      }
      if (rest.front() == '\\') ++at;
    } else if (begins_line && rest.front() == '#') {
      at = std::min(text.find('\n', at), text.size());
    } else if (begins_line && kCmdlet.occurs_in(rest.substr(0, 80))) {
      return Shell::kPowerShell;
    } else if (rest.front() == '\'' || (rest.front() == '\\' && ends_line(rest.substr(1)))) {
      return Shell::kBash;
    } else if (rest.starts_with("^\"") || (rest.front() == '^' && ends_line(rest.substr(1))) ||
               (rest.front() == '"' && kBrowsersHeader.occurs_in(rest.substr(0, 80)))) {
      return Shell::kCmd;
    }
    if (rest.front() == '"') is_quoted = !is_quoted;
  }
  return Shell::kBash;
}

}  // namespace hello::load::import
