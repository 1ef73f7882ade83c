#pragma once

#include "server/routes/collector/collector.hpp"

namespace hello {

/// Loads the YANG modules too. Throws a UsageError that names the flag.
server::CollectorSettings read_collector_flags();

}  // namespace hello
