#include "study/shell.hpp"

#include <algorithm>
#include <cctype>

namespace hello::study {

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("-_=.,:/@%+").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

std::string fill_command(std::string_view command, const std::map<std::string, std::string>& values) {
  std::string filled;
  std::string quote;  // The one that is open.
  while (!command.empty()) {
    const auto value = std::ranges::find_if(
        values, [&](const auto& each) { return command.starts_with("{" + each.first + "}"); });
    if (value != values.end()) {
      const std::string word = shell_word(value->second);
      filled += word == value->second ? word : std::string(quote).append(word).append(quote);
      command.remove_prefix(value->first.size() + 2);
      continue;
    }
    const std::string_view piece = command.substr(0, command[0] == '\\' && quote != "'" ? 2 : 1);
    if (piece == quote) {
      quote.clear();
    } else if (quote.empty() && (piece == "'" || piece == "\"")) {
      quote = piece;
    }
    filled += piece;
    command.remove_prefix(piece.size());
  }
  return filled;
}

}  // namespace hello::study
