#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// The few parts of gflags that CommandLine and the flag files of `performance` use. libhello compiles those
// files against this header, so that `run_load` reads every flag exactly as the program does. With gflags
// itself, whose registry is shared by the whole process, a program that defines a --url or a --timeout of its
// own could not even load libhello.

namespace hello::private_flags {

using FlagVariable = std::variant<bool*, std::uint64_t*, std::string*>;

struct FlagRegisterer {
  /// The variable's value at this time is the flag's default.
  FlagRegisterer(const char* name, FlagVariable variable);
};

struct CommandLineFlagInfo {
  std::string type;
  std::string filename;
};

bool GetCommandLineFlagInfo(const char* name, CommandLineFlagInfo* info);

/// Returns an empty string if the value does not suit the flag's type.
std::string SetCommandLineOption(const char* name, const char* value);

std::vector<std::string_view> flag_names();
void restore_defaults();

}  // namespace hello::private_flags

namespace gflags = hello::private_flags;

#define HELLO_PRIVATE_FLAG(type, name, value, help)                  \
  type FLAGS_##name = value;                                         \
  [[maybe_unused]] static const char* const flag_help_##name = help; \
  static const gflags::FlagRegisterer flag_registerer_##name(#name, &FLAGS_##name)

#define DEFINE_bool(name, value, help) HELLO_PRIVATE_FLAG(bool, name, value, help)
#define DEFINE_uint64(name, value, help) HELLO_PRIVATE_FLAG(std::uint64_t, name, value, help)
#define DEFINE_string(name, value, help) HELLO_PRIVATE_FLAG(std::string, name, value, help)
