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

std::vector<std::string_view> words_outside_quotes(std::string_view line) {
  std::vector<std::string_view> words;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= line.size(); ++at) {
    const char c = at < line.size() ? line[at] : ' ';
    // A quote that nothing closes is an apostrophe.
    const std::size_t closing = c == '"' || c == '\'' ? line.find(c, at + 1) : std::string_view::npos;
    if (closing != std::string_view::npos) at = closing;
    if (c != ' ' && c != '\t') continue;
    if (at > start) words.push_back(line.substr(start, at - start));
    start = at + 1;
  }
  return words;
}

std::string_view without_comment(std::string_view line) {
  if (line.starts_with('#')) return {};
  for (const std::string_view word : words_outside_quotes(line)) {
    if (word == "#") return trim({line.data(), word.data()});
  }
  return line;
}

}  // namespace hello
