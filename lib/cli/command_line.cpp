#include "cli/command_line.hpp"

#include <fmt/format.h>
#include <gflags/gflags.h>

#include <optional>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/flag_file.hpp"
#include "cli/flag_warnings.hpp"
#include "cli/secrets.hpp"

namespace hello {
namespace {

constexpr int kDeepestFlagFile = 8;

/// By flag, the values that a later one replaced. Like the flags themselves, they are the latest command
/// line's.
std::map<std::string, std::vector<std::string>, std::less<>> overridden_values;

std::string type_of(const std::string& name) {
  gflags::CommandLineFlagInfo info;
  return gflags::GetCommandLineFlagInfo(name.c_str(), &info) ? info.type : "";
}

}  // namespace

std::vector<std::string_view> CommandSpec::flag_names() const {
  std::vector<std::string_view> names;
  for (const FlagGroup& group : groups) names.insert(names.end(), group.flags.begin(), group.flags.end());
  return names;
}

CommandLine::CommandLine(const CommandSpec& spec, const std::vector<std::string>& arguments)
    : spec_(spec), arguments_(arguments) {
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    if (*argument == "--") {
      operands_.insert(operands_.end(), argument + 1, arguments.end());
      break;
    }
    if (read_argument(*argument, argument + 1 == arguments.end() ? nullptr : &argument[1], 0)) ++argument;
  }
  overridden_values.clear();
  for (const auto& [name, value] : settings_) {
    if (std::ranges::count(spec.repeatable, name) == 0) overridden_values[name].push_back(value);
  }
  for (auto& [name, values] : overridden_values) values.pop_back();
}

bool CommandLine::accepts(const std::string& name) const {
  const auto names = spec_.flag_names();
  if (name == "flagfile" || std::find(names.begin(), names.end(), name) != names.end()) return true;
  gflags::CommandLineFlagInfo info;
  return gflags::GetCommandLineFlagInfo(name.c_str(), &info) &&
         (info.filename.ends_with("logging.cc") || info.filename.ends_with("vlog_is_on.cc") ||
          info.filename.ends_with("/flags.cc"));
}

std::string_view CommandLine::nearest_flag(std::string_view name) const {
  if (name.size() <= 2) return {};
  const auto& foreign = spec_.foreign_flags.ours_by_name;
  std::vector<std::string_view> names = spec_.flag_names();
  for (const auto& [theirs, ours] : foreign) names.push_back(theirs);
  const std::string_view nearest = closest_match(name, names);
  return foreign.contains(nearest) ? foreign.at(nearest) : nearest;
}

bool CommandLine::read_argument(const std::string& argument, const std::string* following, int depth) {
  if (argument.size() < 2 || argument[0] != '-') {
    operands_.push_back(argument);
    return false;
  }
  const auto& translate = spec_.foreign_flags.translate;
  if (const auto ours = translate ? translate(argument, following, arguments_) : std::nullopt) {
    if (ours->name == "help" || ours->name == "version")
      return read_argument("--" + ours->name, nullptr, depth);
    if (!ours->name.empty()) set(ours->name, ours->value, depth);
    return ours->uses_following;
  }
  const bool one_dash = argument[1] != '-';
  const std::size_t equals = argument.find('=');
  const std::string typed = argument.substr(0, equals);
  std::string name = typed.substr(one_dash ? 1 : 2);
  std::replace(name.begin(), name.end(), '-', '_');
  std::optional<std::string> value;
  if (equals != std::string::npos) value = argument.substr(equals + 1);

  if (name == "help" || name == "h" || name == "version") {
    (name == "version" ? wants_version_ : wants_help_) = true;
    return false;
  }
  if (!accepts(name)) {
    const std::string negated = name.starts_with("no") ? name.substr(name.starts_with("no_") ? 3 : 2) : "";
    const auto short_flag = spec_.short_flags.find(argument[1]);
    const std::string_view meant = nearest_flag(name);
    // `-duraton` is a misspelled word, not `-d` with a value.
    const bool is_word = !meant.empty() && name.size() >= 5 &&
                         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos;
    if (!value && accepts(negated) && type_of(negated) == "bool") {
      name = negated;
      value = "false";
    } else if (one_dash && short_flag != spec_.short_flags.end() && !is_word) {
      name = short_flag->second;
      if (argument.size() > 2) value = argument.substr(equals == 2 ? 3 : 2);
    } else {
      throw UsageError(fmt::format("unknown flag {}{}", printable(typed),
                                   meant.empty() ? "" : fmt::format("; did you mean --{}?", meant)));
    }
  }

  if (!value && type_of(name) == "bool") {
    if (following != nullptr && (iequals(*following, "true") || iequals(*following, "false"))) {
      throw UsageError(
          fmt::format("--{0} takes its value after an equals sign: --{0}={1}", name, *following));
    }
    value = "true";
  }
  if (!value && (following == nullptr || following->starts_with("--"))) {
    throw UsageError(fmt::format("--{} needs a value", name));
  }
  set(name, value ? *value : *following, depth);
  return !value;
}

void CommandLine::set(const std::string& name, const std::string& value, int depth) {
  if (name == "flagfile") return for_flag(name, [&] { read_flag_file(value, depth + 1); });
  std::string stored = value;
  const std::string type = type_of(name);
  if (type == "bool" && (iequals(value, "on") || iequals(value, "off")))
    stored = iequals(value, "on") ? "1" : "0";
  if (value.find('\0') != std::string::npos ||
      gflags::SetCommandLineOption(name.c_str(), stored.c_str()).empty()) {
    throw UsageError(fmt::format("--{}: '{}' is not {}", name, printable(value),
                                 type == "bool"     ? "true or false"
                                 : type == "string" ? "text"
                                                    : "a valid number"));
  }
  settings_.push_back({name, value});
}

void CommandLine::read_flag_file(const std::string& path, int depth) {
  if (depth > kDeepestFlagFile) throw UsageError(fmt::format("'{}' includes itself", printable(path)));
  const std::string text = read_text_file(path, kMiB);
  int number = 0;
  for (const std::string_view whole_line : split(text, '\n')) {
    ++number;
    const std::string_view line = without_comment(whole_line);
    if (line.empty()) continue;
    try {
      if (!line.starts_with('-') && line.find("://") == std::string_view::npos) {
        throw UsageError(
            fmt::format("'{}' is not a flag; write one --flag=value on each line", printable(line)));
      }
      const auto [argument, following] = split_flag_line(line);
      if (!read_argument(argument, following ? &*following : nullptr, depth) && following) {
        throw UsageError(
            fmt::format("'{}' is left over; write one flag on each line", printable(*following)));
      }
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}:{}: {}", printable(path), number, error.what()));
    }
  }
}

bool CommandLine::given(std::string_view name) const {
  return !values(name).empty();
}

std::vector<std::string> CommandLine::values(std::string_view name) const {
  std::vector<std::string> found;
  for (const Setting& setting : settings_) {
    if (setting.name == name) found.push_back(setting.value);
  }
  return found;
}

void CommandLine::forbid_operands(std::size_t allowed) const {
  if (operands_.size() <= allowed) return;
  throw UsageError(
      fmt::format("unexpected argument '{}'; flags are written --name=value", printable(operands_[allowed])));
}

void check_overridden_values(std::string_view name, const std::function<void(const std::string&)>& parse) {
  const auto found = overridden_values.find(name);
  if (found == overridden_values.end()) return;
  for (const std::string& value : found->second) {
    try {
      parse(value);
    } catch (const UsageError& error) {
      print_warning(
          fmt::format("--{} is given more than once, and the last value counts. An earlier one is bad: {}",
                      name, without_secrets(error.what())));
    }
  }
}

}  // namespace hello
