#pragma once

#include <optional>

#include "cli/command_line.hpp"
#include "collector/settings.hpp"

namespace hello {

/// Loads the YANG modules too. Throws a UsageError that names the flag.
server::CollectorSettings read_collector_flags();

/// Empty without `--udp_port`. Throws a UsageError that names the flag.
std::optional<server::udp_notif::Settings> read_udp_flags(const CommandLine& command_line);

}  // namespace hello
