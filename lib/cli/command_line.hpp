#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/flag_values.hpp"
#include "cli/option.hpp"

namespace hello {

struct FlagGroup {
  std::string title;  ///< Empty for flags that are taken, but left out of the help.
  std::vector<Option> flags;
  std::shared_ptr<const std::string> composed_help;  ///< Keeps a flag's help alive, if that is no literal.
};

/// What another tool's flag means in our terms.
struct Translation {
  std::string name;  ///< Empty if the flag changes nothing.
  std::string value;
  bool uses_following = false;  ///< The next argument was its value.
};

/// Other tools' spellings, which a command accepts but leaves out of its help.
struct ForeignFlags {
  /// Gets each argument that starts with a dash, and the next one if any. Returns nothing for an argument
  /// that is to be read as one of ours.
  std::optional<Translation> (*translate)(const std::string&, const std::string*) = nullptr;
  /// For suggesting our flag when one of theirs is misspelled.
  std::map<std::string_view, std::string_view> ours_by_name;
};

/// Words that a command's output has, each with its meaning.
struct Glossary {
  std::string_view title;
  std::span<const std::pair<std::string_view, std::string_view>> entries;
};

/// What a command accepts, and the words of its `--help`.
struct CommandSpec {
  std::string_view program;
  std::string_view usage;  ///< Shown above the flags.
  std::vector<FlagGroup> groups;
  std::vector<Glossary> glossaries;
  std::string_view examples;  ///< Shown below the flags.
  ForeignFlags foreign_flags;
  std::vector<Option> ignored;  ///< Taken and checked, but neither shown nor kept.

  /// Each of the groups' flags once.
  std::vector<Option> flags() const;
  /// Takes the flags that have this role out of the groups, and returns them.
  std::vector<Option> remove(Option::Role role);
  std::string help() const;
};

/// Arguments and flag files, read and checked. It is a plain value, so any number can exist at once.
///
/// gflags' own parser will not do: it exits 1 on a mistake, knows no `-c100`, and in a flag file it ignores
/// typos and stops at a byte-order mark.
class CommandLine {
 public:
  struct Setting {
    std::string name;  ///< The long name, with underscores.
    std::string value;
    std::string group;  ///< Empty if it is for all.
  };

  /// Throws a UsageError that names the flag, and the file and line if it came from a flag file.
  CommandLine(const CommandSpec& spec, const std::vector<std::string>& arguments);

  /// Every flag that was given, in order, with flag files expanded.
  const std::vector<Setting>& settings() const { return settings_; }
  const std::vector<std::string>& operands() const { return operands_; }
  bool wants_help() const { return wants_help_; }
  bool wants_version() const { return wants_version_; }

  /// In order. What follows reads only the flags that are for all of them.
  const std::vector<std::string>& groups() const { return groups_; }
  /// The flags for all groups and then those of one, as if there were no groups.
  CommandLine of_group(std::string_view name) const;

  // Copies that differ in the flags for all groups.
  CommandLine with(std::string_view name, std::string value) const;
  CommandLine without(std::string_view name) const;
  CommandLine with_operands(std::vector<std::string> operands) const;

  bool given(std::string_view name) const { return !values(name).empty(); }
  bool given(const Option& option) const { return given(option.name); }
  /// All that was given for a flag, in order.
  std::vector<std::string> values(std::string_view name) const;
  std::vector<std::string> values(const Option& option) const { return values(option.name); }

  /// Empty if the flag was not given.
  template <auto Parse>
  std::optional<typename Flag<Parse>::Value> find(const Flag<Parse>& flag) const {
    const std::vector<std::string> all = values(flag);
    if (all.empty()) return std::nullopt;
    return Parse(all.back());
  }

  /// The value that was given, or else the default, or else zero, false or empty.
  template <auto Parse>
  typename Flag<Parse>::Value operator[](const Flag<Parse>& flag) const {
    if (auto value = find(flag)) return *std::move(value);
    return flag.fallback.empty() ? typename Flag<Parse>::Value() : Parse(flag.fallback);
  }

  /// Throws if `a` is given together with any of `others`. `why` completes the message.
  void forbid_together(const Option& a, const std::vector<Option>& others, std::string_view why) const;
  /// Throws if there are more than `allowed` arguments that are not flags.
  void forbid_operands(std::size_t allowed = 0) const;

 private:
  class Reader;

  std::vector<Setting> settings_;
  std::vector<std::string> groups_;
  std::vector<std::string> operands_;
  bool wants_help_ = false;
  bool wants_version_ = false;
};

}  // namespace hello
