#pragma once

#include <string>

#include "cli/command_line.hpp"
#include "service_table/service_table.hpp"

namespace hello {

CommandSpec command_spec();

struct Options {
  server::Settings server;
  server::ServiceSettings services;
  std::string port_file;
};

/// Throws a UsageError that names the flag.
Options read_options(const CommandLine& command_line);

}  // namespace hello
