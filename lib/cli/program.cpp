#include "cli/program.hpp"

#include <fmt/format.h>
#include <gflags/gflags.h>
#include <glog/logging.h>

#include <csignal>
#include <set>

#include "base/text.hpp"
#include "base/version.hpp"

namespace hello {
namespace {

constexpr std::size_t kHelpWidth = 100;
constexpr std::size_t kDescriptionColumn = 30;

std::string help_entry(const std::string& label, std::string_view description) {
  std::string out;
  std::string line = "  " + label;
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

std::string flag_entry(const CommandSpec& spec, std::string_view name) {
  const auto info = gflags::GetCommandLineFlagInfoOrDie(std::string(name).c_str());
  std::string label = "--" + info.name;
  for (const auto& [letter, long_name] : spec.short_flags) {
    if (long_name == name) label += fmt::format(", -{}", letter);
  }
  std::string description = info.description;
  if (std::find(spec.repeatable.begin(), spec.repeatable.end(), name) != spec.repeatable.end()) {
    description += " Repeatable.";
  }
  if (!info.default_value.empty() && info.default_value != "false") {
    description += fmt::format(" Default: {}.", info.default_value);
  }
  return help_entry(label, description);
}

std::string help_text(const CommandSpec& spec) {
  std::string text = fmt::format("{}\n", trim(spec.usage));
  // A flag may be both an everyday one and part of a topic. It is shown once, in the first of its groups.
  std::set<std::string_view> shown;
  for (const FlagGroup& group : spec.groups) {
    std::string entries;
    for (const std::string_view name : group.flags) {
      if (shown.insert(name).second) entries += flag_entry(spec, name);
    }
    if (!entries.empty()) text += fmt::format("\n{}:\n{}", group.title, entries);
  }
  text += "\nGeneral:\n";
  text += help_entry("--flagfile", "Read flags from this file, one on each line. # starts a comment.");
  text += help_entry("--minloglevel", "Log everything (0), warnings and errors (1), or errors alone (2).");
  text += help_entry("--help", "Show this text.");
  text += help_entry("--version", "Show the version.");
  if (!spec.examples.empty()) text += fmt::format("\nExamples:\n  {}\n", trim(spec.examples));
  return text;
}

}  // namespace

int run_program(const CommandSpec& spec, const std::vector<std::string>& arguments, int failure_status,
                const std::function<int(const CommandLine&)>& body) {
  // Both would otherwise end the process where a write should merely fail.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  FLAGS_logtostderr = true;
  static const std::string kLogName(spec.program);
  google::InitGoogleLogging(kLogName.c_str());
  try {
    const CommandLine command_line(spec, arguments);
    if (!command_line.wants_help() && !command_line.wants_version()) return body(command_line);
    fmt::print("{}",
               command_line.wants_help() ? help_text(spec) : fmt::format("{} {}\n", spec.program, version()));
    return 0;
  } catch (const UsageError& error) {
    fmt::print(stderr, "{0}: {1}\nSee '{0} --help'.\n", spec.program, error.what());
    return 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", spec.program, error.what());
    return failure_status;
  }
}

}  // namespace hello
