#include "study/command_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/secrets.hpp"
#include "study/shell.hpp"

namespace hello::study {
namespace {

/// Whether every value of the flag counts, and not only the last.
bool is_repeatable(std::string_view flag) {
  return flag == "header" || flag == "threshold" || flag == "allow_origin" || flag == "script_argument";
}

/// `show(flag, value)` gives each value as the command has it.
std::string write_command(const Study& study, std::string (*show)(std::string_view, std::string_view)) {
  Flags flags;
  for (const Flag& flag : study.flags) {
    if (!is_repeatable(flag.name))
      std::erase_if(flags, [&](const Flag& earlier) { return earlier.name == flag.name; });
    flags.push_back({flag.name, show(flag.name, flag.value)});
  }
  std::ranges::stable_sort(flags, {}, &Flag::name);
  for (const Variation& variation : study.variations) {
    std::string list;
    for (const std::string& value : variation.values) {
      list += list.empty() ? '=' : ',';
      for (const char c : show(variation.name, value)) list += c == ',' ? "\\," : std::string(1, c);
    }
    flags.push_back({"vary", variation.name + list});
  }
  for (const auto& [name, command] : study.servers)
    flags.push_back({"server", fmt::format("{}={}", name, show("server", command))});
  if (study.repeats > 1) flags.push_back({"repeat", std::to_string(study.repeats)});
  std::string text = "performance study";
  for (const auto& [name, value] : flags) text += fmt::format(" --{}={}", name, shell_word(value));
  return text;
}

}  // namespace

std::string command_text(const Study& study) {
  return write_command(study, shown_value);
}

bool is_command_of(std::string_view command, const Study& study) {
  // A hidden value may have needed quotes where the real one does not.
  const auto unquoted = [](std::string text) {
    std::erase_if(text, [](char c) { return c == '\'' || c == '\\'; });
    return text;
  };
  const std::string pattern = unquoted(std::string(command));
  const std::string whole = unquoted(
      write_command(study, [](std::string_view, std::string_view value) { return std::string(value); }));
  std::size_t at = 0;
  for (std::size_t from = 0; from <= pattern.size();) {
    const std::size_t end = std::min(pattern.find("***", from), pattern.size());
    const std::string piece = pattern.substr(from, end - from);
    const std::size_t found = end == pattern.size() ? whole.rfind(piece) : whole.find(piece, at);
    // A hidden value starts after the first piece, and ends before the next flag.
    if (found == std::string::npos || found < at || found > (from == 0 ? 0 : whole.find(" --", at)))
      return false;
    at = found + piece.size();
    from = end + 3;
  }
  return at == whole.size();
}

}  // namespace hello::study
