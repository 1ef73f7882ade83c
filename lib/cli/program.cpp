#include "cli/program.hpp"

#include <fmt/format.h>
#include <gflags/gflags.h>
#include <glog/logging.h>

#include <algorithm>
#include <csignal>
#include <deque>

#include "base/text.hpp"
#include "base/version.hpp"

namespace hello {
namespace {

/// The flags that gflags has, from the program and from glog. The options that are made of them point here.
const std::vector<gflags::CommandLineFlagInfo>& defined_flags() {
  static const auto kFlags = [] {
    std::vector<gflags::CommandLineFlagInfo> flags;
    gflags::GetAllFlags(&flags);
    return flags;
  }();
  return kFlags;
}

Option option_of(const gflags::CommandLineFlagInfo& info) {
  const Option option{info.name, info.description, info.default_value};
  return info.type == "bool" ? Option(Switch(option)) : option;
}

FlagGroup logging_flags() {
  FlagGroup group;
  for (const gflags::CommandLineFlagInfo& info : defined_flags()) {
    const std::string& file = info.filename;
    if (file.ends_with("logging.cc") || file.ends_with("vlog_is_on.cc") || file.ends_with("src/flags.cc"))
      group.flags.push_back(option_of(info));
  }
  return group;
}

/// Makes gflags the registry of all the program's flags, those that the library declares included.
void register_flags(const CommandSpec& spec) {
  struct Storage {
    std::string name, help, value, fallback;
  };
  static std::deque<Storage> registered;
  for (const Option& flag : spec.flags()) {
    if (std::ranges::count(defined_flags(), flag.name, &gflags::CommandLineFlagInfo::name) > 0) continue;
    const std::string fallback(flag.fallback);
    Storage& kept =
        registered.emplace_back(Storage{std::string(flag.name), std::string(flag.help), fallback, fallback});
    const gflags::FlagRegisterer registerer(kept.name.c_str(), kept.help.c_str(), __FILE__, &kept.value,
                                            &kept.fallback);
  }
}

void set_flags(const CommandLine& command_line) {
  for (const auto& [name, value, group] : command_line.settings()) {
    const bool is_switch = gflags::GetCommandLineFlagInfoOrDie(name.c_str()).type == "bool";
    const std::string stored = is_switch ? std::to_string(int{parse_switch(value)}) : value;
    if (gflags::SetCommandLineOption(name.c_str(), stored.c_str()).empty())
      throw UsageError(fmt::format("--{}: '{}' is not a valid number", name, printable(value)));
  }
}

}  // namespace

FlagGroup defined_flag_group(std::string title, const std::vector<std::string_view>& names) {
  FlagGroup group{std::move(title)};
  for (const std::string_view name : names)
    group.flags.push_back(
        option_of(*std::ranges::find(defined_flags(), name, &gflags::CommandLineFlagInfo::name)));
  return group;
}

int run_program(const CommandSpec& spec, const std::vector<std::string>& arguments, int failure_status,
                const std::function<int(const CommandLine&)>& body) {
  // Both would otherwise end the process where a write should merely fail.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  FLAGS_logtostderr = true;
  static const std::string kLogName(spec.program);
  google::InitGoogleLogging(kLogName.c_str());
  try {
    CommandSpec with_logging = spec;
    with_logging.groups.push_back(logging_flags());
    const CommandLine command_line(with_logging, arguments);
    register_flags(spec);
    set_flags(command_line);
    if (!command_line.wants_help() && !command_line.wants_version()) return body(command_line);
    fmt::print("{}",
               command_line.wants_help() ? spec.help() : fmt::format("{} {}\n", spec.program, version()));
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
