#include "cli/command_line.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <set>
#include <span>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/flag_file.hpp"

namespace hello {
namespace {

constexpr int kDeepestFlagFile = 8;
constexpr Option kFlagFile{.name = "flagfile"};

}  // namespace

class CommandLine::Reader {
 public:
  /// The command line itself, or one flag file.
  struct Place {
    int depth = 0;
    std::string group;
    std::set<std::pair<std::string, std::string_view>> given;  ///< By group and name.
  };

  Reader(const CommandSpec& spec, CommandLine& line) : spec_(spec), line_(line), flags_(spec.flags()) {
    flags_.insert(flags_.end(), spec.ignored.begin(), spec.ignored.end());
    flags_.push_back(kFlagFile);
  }

  /// Returns true if `following` was used up as the flag's value.
  bool read_argument(const std::string& argument, const std::string* following, Place& place) {
    if (argument.size() < 2 || argument[0] != '-') {
      line_.operands_.push_back(argument);
      return false;
    }
    const auto translate = spec_.foreign_flags.translate;
    if (const auto ours = translate != nullptr ? translate(argument, following) : std::nullopt) {
      const std::string value = ours->name == "help" ? "" : "=" + ours->value;
      if (!ours->name.empty()) read_own_flag("--" + ours->name + value, nullptr, place);
      return ours->uses_following;
    }
    return read_own_flag(argument, following, place);
  }

 private:
  const Option* named(std::string_view name) const {
    const auto found = std::ranges::find(flags_, name, &Option::name);
    return found == flags_.end() ? nullptr : &*found;
  }

  const Option* lettered(char letter) const {
    const auto found = std::ranges::find(flags_, letter, &Option::letter);
    return found == flags_.end() ? nullptr : &*found;
  }

  /// The switch that `name` turns off, as in `--nokeep_alive`.
  const Option* negated_by(std::string_view name) const {
    if (!name.starts_with("no")) return nullptr;
    const Option* option = named(name.substr(name.starts_with("no_") ? 3 : 2));
    return option != nullptr && option->is_switch ? option : nullptr;
  }

  static std::string name_in(std::string_view argument) {
    std::string name(take_until(argument, '='));
    name.erase(0, name.starts_with("--") ? 2 : 1);
    std::ranges::replace(name, '-', '_');
    return name;
  }

  /// The flag that `name` is most likely a misspelling of, or empty.
  std::string_view nearest_flag(std::string_view name) const {
    if (name.size() <= 2) return {};
    const auto& foreign = spec_.foreign_flags.ours_by_name;
    std::vector<std::string_view> names;
    for (const FlagGroup& group : spec_.groups) {
      if (!group.title.empty()) std::ranges::transform(group.flags, std::back_inserter(names), &Option::name);
    }
    for (const auto& [theirs, ours] : foreign) names.push_back(theirs);
    const std::string_view nearest = closest_match(name, names);
    return foreign.contains(nearest) ? foreign.at(nearest) : nearest;
  }

  bool read_own_flag(const std::string& argument, const std::string* following, Place& place) {
    const std::string name = name_in(argument);
    if (name == "help" || name == "h" || name == "version") {
      (name == "version" ? line_.wants_version_ : line_.wants_help_) = true;
      return false;
    }
    const std::size_t equals = argument.find('=');
    std::optional<std::string> value;
    if (equals != std::string::npos) value = argument.substr(equals + 1);
    const Option* option = named(name);
    if (option == nullptr && !value) {
      option = negated_by(name);
      if (option != nullptr) value = "false";
    }
    if (option == nullptr) {
      const std::string_view meant = nearest_flag(name);
      // `-duraton` is a misspelled word, not `-d` with a value.
      const bool is_word = !meant.empty() && name.size() >= 5 &&
                           name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos;
      if (!is_word && argument[1] != '\0') option = lettered(argument[1]);
      if (option == nullptr) {
        throw UsageError(fmt::format("unknown flag {}{}", printable(argument.substr(0, equals)),
                                     meant.empty() ? "" : fmt::format("; did you mean --{}?", meant)));
      }
      if (argument.size() > 2) value = argument.substr(equals == 2 ? 3 : 2);
    }

    if (!value && option->is_switch) {
      if (following != nullptr && (iequals(*following, "true") || iequals(*following, "false"))) {
        throw UsageError(
            fmt::format("--{0} takes its value after an equals sign: --{0}={1}", option->name, *following));
      }
      value = "true";
    }
    if (!value && (following == nullptr || following->starts_with("--")))
      throw UsageError(fmt::format("--{} needs a value", option->name));
    set(*option, value ? *value : *following, place);
    return !value;
  }

  void set(const Option& option, const std::string& value, Place& place) {
    // An unset variable would otherwise switch off a limit, a check or TLS.
    if (value.empty()) {
      throw UsageError(fmt::format(
          "--{0} has an empty value, as from a variable that is not set; write --{0}=VALUE, or leave it out",
          option.name));
    }
    for_flag(option.name, [&] {
      if (value.find('\0') != std::string::npos) throw UsageError("its value holds a NUL byte");
      if (option.read != nullptr) option.read(value);
      if (option.name == kFlagFile.name)
        read_flag_file(value, {.depth = place.depth + 1, .group = place.group});
    });
    if (option.name == kFlagFile.name || std::ranges::count(spec_.ignored, option.name, &Option::name) > 0)
      return;
    if (option.is(Option::kBeginsGroup)) {
      place.group = value;
      if (std::ranges::count(line_.groups_, value) == 0) line_.groups_.push_back(value);
      return;
    }
    const std::string group = option.is(Option::kOfRun) || option.is(Option::kPerProcess) ? "" : place.group;
    if (option.is(Option::kOnce)) {
      if (!place.given.emplace(group, option.name).second) {
        throw UsageError(
            fmt::format("--{0} is given twice, and only one would be run; write one --{0}, or join the files",
                        option.name));
      }
      std::erase_if(line_.settings_, [&](const Setting& earlier) {
        return earlier.name == option.name && earlier.group == group;
      });
    }
    line_.settings_.push_back({std::string(option.name), value, group});
  }

  /// On a line of a flag file, a second flag would become part of the first one's value.
  void refuse_second_flag(std::string_view line) const {
    const std::vector<std::string_view> words = words_outside_quotes(line);
    const Option* first = named(name_in(words.front()));
    if (first != nullptr && first->is(Option::kCommand)) return;
    for (const std::string_view word : std::span(words).subspan(1)) {
      if (word.size() < 2 || word[0] != '-') continue;
      const std::string name = name_in(word);
      const bool is_long =
          word.starts_with("--") && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz") > 0 && !name.empty();
      if (!is_long && named(name) == nullptr && (word[1] == '\0' || lettered(word[1]) == nullptr)) continue;
      throw UsageError(
          fmt::format("{} is a second flag on the line; write it on a line of its own, or put the first "
                      "flag's value in quotes",
                      printable(word.substr(0, is_long ? word.find('=') : 2))));
    }
  }

  void read_flag_line(std::string_view line, Place& place) {
    if (!line.starts_with('-') && line.find("://") == std::string_view::npos) {
      throw UsageError(
          fmt::format("'{}' is not a flag; write one --flag=value on each line", printable(line)));
    }
    if (line.ends_with('\\'))
      throw UsageError(
          "the line ends in a backslash; remove it, since each line of a flag file stands alone");
    refuse_second_flag(line);
    const auto [argument, following] = split_flag_line(line);
    if (!read_argument(argument, following ? &*following : nullptr, place) && following)
      throw UsageError(fmt::format("'{}' is left over; write one flag on each line", printable(*following)));
  }

  void read_flag_file(const std::string& path, Place place) {
    if (place.depth > kDeepestFlagFile)
      throw UsageError(fmt::format("'{}' includes itself", printable(path)));
    const std::string text = read_text_file(path, kMiB);
    require(!trim(text).empty(), fmt::format("'{}' is empty", printable(path)));
    int number = 0;
    for (const std::string_view whole_line : split(text, '\n')) {
      ++number;
      try {
        if (const std::string_view line = without_comment(whole_line); !line.empty())
          read_flag_line(line, place);
      } catch (const UsageError& error) {
        throw UsageError(fmt::format("{}:{}: {}", printable(path), number, error.what()));
      }
    }
  }

  const CommandSpec& spec_;
  CommandLine& line_;
  std::vector<Option> flags_;
};

CommandLine::CommandLine(const CommandSpec& spec, const std::vector<std::string>& arguments) {
  // Alone, -v is wrk's way to ask for the version. Beside other flags it is glog's level of detail.
  wants_version_ = arguments.size() == 1 && arguments[0] == "-v";
  if (wants_version_) return;
  Reader reader(spec, *this);
  Reader::Place place;
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    if (*argument == "--") {
      operands_.insert(operands_.end(), argument + 1, arguments.end());
      break;
    }
    if (reader.read_argument(*argument, argument + 1 == arguments.end() ? nullptr : &argument[1], place))
      ++argument;
  }
}

std::vector<std::string> CommandLine::values(std::string_view name) const {
  std::vector<std::string> found;
  for (const Setting& setting : settings_) {
    if (setting.name == name && setting.group.empty()) found.push_back(setting.value);
  }
  return found;
}

CommandLine CommandLine::of_group(std::string_view name) const {
  CommandLine line = *this;
  line.groups_.clear();
  std::erase_if(line.settings_, [](const Setting& setting) { return !setting.group.empty(); });
  for (const Setting& setting : settings_) {
    if (setting.group == name) line.settings_.push_back({setting.name, setting.value});
  }
  return line;
}

CommandLine CommandLine::with(std::string_view name, std::string value) const {
  CommandLine line = *this;
  line.settings_.push_back({std::string(name), std::move(value)});
  return line;
}

CommandLine CommandLine::without(std::string_view name) const {
  CommandLine line = *this;
  std::erase_if(line.settings_,
                [&](const Setting& setting) { return setting.name == name && setting.group.empty(); });
  return line;
}

CommandLine CommandLine::with_operands(std::vector<std::string> operands) const {
  CommandLine line = *this;
  line.operands_ = std::move(operands);
  return line;
}

void CommandLine::forbid_together(const Option& a, const std::vector<Option>& others,
                                  std::string_view why) const {
  for (const Option& other : others) {
    if (given(a) && given(other)) throw contradiction(a.name, other.name, why);
  }
}

void CommandLine::forbid_operands(std::size_t allowed) const {
  if (operands_.size() <= allowed) return;
  throw UsageError(
      fmt::format("unexpected argument '{}'; flags are written --name=value", printable(operands_[allowed])));
}

}  // namespace hello
