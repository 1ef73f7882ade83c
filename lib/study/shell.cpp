#include "study/shell.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "cli/secrets.hpp"

namespace hello::study {
namespace {

/// One word for a POSIX shell, in quotes if it needs them.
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

}  // namespace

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

std::string command_text(const Study& study) {
  Flags flags;
  for (const Flag& flag : study.flags) flags.push_back({flag.name, shown_value(flag.name, flag.value)});
  std::ranges::stable_sort(flags, {}, &Flag::name);
  for (const Variation& variation : study.variations) {
    std::string list;
    for (const std::string& value : variation.values) {
      list += list.empty() ? '=' : ',';
      for (const char c : shown_value(variation.name, value)) list += c == ',' ? "\\," : std::string(1, c);
    }
    flags.push_back({"vary", variation.name + list});
  }
  for (const auto& [name, command] : study.servers)
    flags.push_back({"server", fmt::format("{}={}", name, shown_value("server", command))});
  if (study.repeats > 1) flags.push_back({"repeat", std::to_string(study.repeats)});
  std::string text = "performance study";
  for (const std::string& argument : as_arguments(flags)) {
    const std::size_t value_at = argument.find('=') + 1;
    text += fmt::format(" {}{}", argument.substr(0, value_at), shell_word(argument.substr(value_at)));
  }
  return text;
}

}  // namespace hello::study
