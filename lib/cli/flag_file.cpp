#include "cli/flag_file.hpp"

#include "base/text.hpp"

namespace hello {
namespace {

std::string_view unquote(std::string_view value) {
  const bool quoted =
      value.size() >= 2 && value.front() == value.back() && (value[0] == '"' || value[0] == '\'');
  return quoted ? value.substr(1, value.size() - 2) : value;
}

}  // namespace

std::pair<std::string, std::optional<std::string>> split_flag_line(std::string_view line) {
  const std::size_t end = line.find_first_of("= \t");
  if (!line.starts_with('-') || end == std::string_view::npos) return {std::string(line), std::nullopt};
  const std::string flag(line.substr(0, end));
  const std::string_view rest = trim(line.substr(end));
  if (rest.starts_with('=')) return {flag + "=" + std::string(unquote(trim(rest.substr(1)))), std::nullopt};
  return {flag, std::string(unquote(rest))};
}

std::string_view without_comment(std::string_view line) {
  if (line.starts_with('#')) return {};
  char quote = '\0';
  const auto is_blank = [&](std::size_t at) {
    return at == line.size() || line[at] == ' ' || line[at] == '\t';
  };
  for (std::size_t at = 1; at < line.size(); ++at) {
    const char c = line[at];
    if (c == quote) {
      quote = '\0';
    } else if (quote == '\0' && (c == '"' || c == '\'')) {
      quote = c;
    } else if (quote == '\0' && c == '#' && is_blank(at - 1) && is_blank(at + 1)) {
      return trim(line.substr(0, at));
    }
  }
  return line;
}

}  // namespace hello
