#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/flag_values.hpp"

namespace hello {

struct FlagGroup {
  std::string_view title;
  std::vector<std::string_view> flags;  ///< Names of flags defined with gflags.
};

/// What another tool's flag means in our terms.
struct Translation {
  std::string name;  ///< Empty if the flag changes nothing.
  std::string value;
  bool uses_following = false;  ///< The next argument was its value.
};

/// Other tools' spellings, which a command accepts but leaves out of its help.
struct ForeignFlags {
  /// Gets each argument that starts with a dash, the next one if any, and all of them. Returns nothing for an
  /// argument that is to be read as one of ours.
  std::function<std::optional<Translation>(const std::string&, const std::string*,
                                           const std::vector<std::string>&)>
      translate;
  /// For suggesting our flag when one of theirs is misspelled.
  std::map<std::string_view, std::string_view> ours_by_name;
};

/// What a command accepts, and the words of its `--help`. Only the flags in `groups`, and glog's, are
/// accepted.
struct CommandSpec {
  std::string_view program;
  std::string_view usage;  ///< Shown above the flags.
  std::vector<FlagGroup> groups;
  std::map<char, std::string_view> short_flags;
  std::vector<std::string_view> repeatable;
  std::string_view examples;  ///< Shown below the flags.
  ForeignFlags foreign_flags;

  std::vector<std::string_view> flag_names() const;
};

/// Reads arguments and flag files into gflags' variables.
///
/// gflags' own parser will not do: it exits 1 on a mistake, knows no `-c100`, and in a flag file it ignores
/// typos and stops at a byte-order mark.
class CommandLine {
 public:
  struct Setting {
    std::string name;  ///< The long name, with underscores.
    std::string value;
  };

  /// Throws a UsageError that names the flag, and the file and line if it came from a flag file.
  CommandLine(const CommandSpec& spec, const std::vector<std::string>& arguments);

  /// Every flag that was given, in order, with flag files expanded.
  const std::vector<Setting>& settings() const { return settings_; }
  const std::vector<std::string>& operands() const { return operands_; }
  bool wants_help() const { return wants_help_; }
  bool wants_version() const { return wants_version_; }

  bool given(std::string_view name) const;

  /// All the values of a repeatable flag.
  std::vector<std::string> values(std::string_view name) const;

  /// Throws if there are more than `allowed` arguments that are not flags.
  void forbid_operands(std::size_t allowed = 0) const;

 private:
  /// Returns true if `following` was used up as the flag's value.
  bool read_argument(const std::string& argument, const std::string* following, int depth);
  void read_flag_file(const std::string& path, int depth);
  void set(const std::string& name, const std::string& value, int depth);
  bool accepts(const std::string& name) const;
  /// The flag that `name` is most likely a misspelling of, or empty.
  std::string_view nearest_flag(std::string_view name) const;

  CommandSpec spec_;
  std::vector<std::string> arguments_;
  std::vector<Setting> settings_;
  std::vector<std::string> operands_;
  bool wants_help_ = false;
  bool wants_version_ = false;
};

/// Warns on standard error of each value of a flag that a later one replaced and that `parse` refuses. Such a
/// value is often another flag misread: `-cores` is `-c` with the value `ores`.
void check_overridden_values(std::string_view name, const std::function<void(const std::string&)>& parse);

template <typename Parse>
auto parse_flag(std::string_view name, const std::string& value, const Parse& parse) {
  check_overridden_values(name, parse);
  return for_flag(name, [&] { return parse(value); });
}

}  // namespace hello

/// `PARSE_FLAG(timeout, parse_duration)` parses `FLAGS_timeout`, and names the flag in any error.
#define PARSE_FLAG(name, parser) ::hello::parse_flag(#name, FLAGS_##name, parser)
