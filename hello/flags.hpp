#pragma once

#include <string>

#include "cli/command_line.hpp"
#include "server/settings.hpp"

namespace hello {

CommandSpec command_spec();

struct Options {
  server::Settings server;
  std::string port_file;
};

/// Throws a UsageError that names the flag.
Options read_options(const CommandLine& command_line);

}  // namespace hello
