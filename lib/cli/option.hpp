#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "base/clock.hpp"

namespace hello {

/// A flag's value in base units, such as seconds and bytes.
using SettingValue = std::variant<bool, std::int64_t, double, std::string, std::vector<std::string>>;

/// All that is known of a flag. Its owner declares it once, as a `Flag`, and the help, a result's settings
/// and each command's choice of flags follow from that.
struct Option {
  enum Role : unsigned {
    kRepeatable = 1,    ///< Every value applies. Of any other flag, the last does.
    kOnce = 2,          ///< A second value on the same command line, or in the same flag file, is refused.
    kRecorded = 4,      ///< A result shows it, without its secrets, if it has a `fallback` or was given.
    kFile = 8,          ///< A result shows the file's name. Shards compare its content, and not its name.
    kSecret = 16,       ///< A result can only tell that it has changed.
    kPerHost = 32,      ///< The shards of one job may differ in it.
    kLoad = 64,         ///< It says how much to send or how to judge that, so one round has no use for it.
    kPerProcess = 128,  ///< It cannot hold for all the runs of a study.
    kCommand = 256,     ///< Its value is another program's command line.
    kOfRun = 512,       ///< It holds for all groups, wherever it stands. So does each that is `kPerProcess`.
    kBeginsGroup = 1024,  ///< The flags after it are for the group that it names.
  };

  bool is(Role role) const { return (roles & role) != 0; }

  std::string_view name;
  std::string_view help;
  std::string_view fallback;  ///< The default, as one would type it.
  unsigned roles = 0;
  char letter = '\0';      ///< Its short form.
  bool is_switch = false;  ///< Its value may be left out, and is then `true`.
  /// Throws a UsageError for a bad value. Null if any text will do.
  SettingValue (*read)(std::string_view text) = nullptr;
};

/// An option whose values have the type that `Parse` returns. `Parse` throws a UsageError.
template <auto Parse>
struct Flag : Option {
  using Value = decltype(Parse(std::string_view()));

  constexpr explicit Flag(const Option& declared) : Option(declared) {
    is_switch = is_switch || std::is_same_v<Value, bool>;
    read = [](std::string_view text) -> SettingValue {
      [[maybe_unused]] Value value = Parse(text);
      if constexpr (std::is_same_v<Value, Duration>) {
        return to_seconds(value);
      } else if constexpr (std::is_same_v<Value, std::uint64_t>) {
        return static_cast<std::int64_t>(value);
      } else if constexpr (std::is_constructible_v<SettingValue, Value>) {
        return value;
      } else {
        return std::string(text);
      }
    };
  }
};

/// `true`, `yes`, `on` or `1`, and their opposites.
bool parse_switch(std::string_view text);

inline std::string parse_text(std::string_view text) {
  return std::string(text);
}

using Switch = Flag<parse_switch>;
using TextFlag = Flag<parse_text>;

}  // namespace hello
