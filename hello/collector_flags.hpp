#pragma once

#include "cli/command_line.hpp"
#include "collector/settings.hpp"

namespace hello {

/// Throws a UsageError that names the flag.
server::CollectorSettings read_collector_flags(const CommandLine& command_line);

}  // namespace hello
