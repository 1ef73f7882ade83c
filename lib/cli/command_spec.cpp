// A command's flags, and its help. The declarations are in command_line.hpp.
#include <fmt/format.h>
#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "cli/command_line.hpp"

namespace hello {
namespace {

constexpr std::size_t kHelpWidth = 100;
constexpr std::size_t kDescriptionColumn = 30;

std::string help_entry(std::string_view label, std::string_view description) {
  std::string out;
  std::string line = fmt::format("  {}", label);
  const auto end_line = [&] {
    out += line + '\n';
    line.clear();
  };
  if (line.size() + 2 > kDescriptionColumn) end_line();
  for (const std::string_view word : split(description, ' ')) {
    if (line.size() + 1 + word.size() > kHelpWidth) end_line();
    line.resize(std::max(line.size() + 1, kDescriptionColumn), ' ');
    line += word;
  }
  end_line();
  return out;
}

std::string flag_entry(const Option& flag) {
  std::string label = fmt::format("--{}", flag.name);
  if (flag.letter != '\0') label += fmt::format(", -{}", flag.letter);
  std::string description(flag.help);
  if (flag.is(Option::kRepeatable)) description += " Repeatable.";
  if (!flag.fallback.empty() && flag.fallback != "false")
    description += fmt::format(" Default: {}.", flag.fallback);
  return help_entry(label, description);
}

}  // namespace

std::vector<Option> CommandSpec::flags() const {
  std::vector<Option> all;
  for (const FlagGroup& group : groups) {
    for (const Option& flag : group.flags) {
      if (std::ranges::count(all, flag.name, &Option::name) == 0) all.push_back(flag);
    }
  }
  return all;
}

std::vector<Option> CommandSpec::remove(Option::Role role) {
  std::vector<Option> removed = flags();
  std::erase_if(removed, [&](const Option& flag) { return !flag.is(role); });
  for (FlagGroup& group : groups)
    std::erase_if(group.flags, [&](const Option& flag) { return flag.is(role); });
  return removed;
}

std::string CommandSpec::help() const {
  std::string text = fmt::format("{}\n", trim(usage));
  // A flag may belong to several groups. It is shown once, in the first.
  std::set<std::string_view> shown;
  for (const FlagGroup& group : groups) {
    std::string entries;
    for (const Option& flag : group.flags) {
      if (!group.title.empty() && shown.insert(flag.name).second) entries += flag_entry(flag);
    }
    if (!entries.empty()) text += fmt::format("\n{}:\n{}", group.title, entries);
  }
  text += "\nGeneral:\n";
  text += help_entry("--flagfile", "Read flags from this file, one on each line. # starts a comment.");
  text += help_entry("--minloglevel", "Log everything (0), warnings and errors (1), or errors alone (2).");
  text += help_entry("--help", "Show this text.");
  text += help_entry("--version", "Show the version.");
  for (const Glossary& glossary : glossaries) {
    text += fmt::format("\n{}:\n", glossary.title);
    for (const auto& [word, meaning] : glossary.entries) text += help_entry(word, meaning);
  }
  if (!examples.empty()) text += fmt::format("\nExamples:\n  {}\n", trim(examples));
  return text;
}

}  // namespace hello
