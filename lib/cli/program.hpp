#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/command_line.hpp"

namespace hello {

/// Flags that the program has defined with gflags.
FlagGroup defined_flag_group(std::string title, const std::vector<std::string_view>& names);

/// `PARSE_FLAG(timeout, parse_duration)` parses such a flag, and names it in any error.
#define PARSE_FLAG(name, parser) ::hello::for_flag(#name, [&] { return (parser)(FLAGS_##name); })

/// What every `main` does: sets up logging, reads the command line, answers `--help` and `--version`, calls
/// `body`, and turns exceptions into a message and an exit status: 2 for a UsageError, `failure_status`
/// otherwise.
int run_program(const CommandSpec& spec, const std::vector<std::string>& arguments, int failure_status,
                const std::function<int(const CommandLine&)>& body);

}  // namespace hello
