#pragma once

#include <string>

#include "base/descriptor.hpp"

namespace hello::sink {

/// Opens or creates a file for appending. A regular file is locked, ends in a whole line, and has its name on
/// disk. Throws a StartError if another process has the lock, and otherwise a UsageError.
Descriptor claim_record_file(const std::string& path);

}  // namespace hello::sink
