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

}  // namespace

std::string command_text(const Study& study) {
  Flags flags;
  for (const Flag& flag : study.flags) {
    if (!is_repeatable(flag.name))
      std::erase_if(flags, [&](const Flag& earlier) { return earlier.name == flag.name; });
    flags.push_back({flag.name, shown_value(flag.name, flag.value)});
  }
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
  for (const auto& [name, value] : flags) text += fmt::format(" --{}={}", name, shell_word(value));
  return text;
}

}  // namespace hello::study
