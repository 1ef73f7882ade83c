#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "notif/yang/source_files.hpp"

namespace hello::notif::yang {

/// Removes each `pattern` that libyang's PCRE cannot compile, since it would take its module and all that
/// use it along. Returns a line for each: its place, and why.
std::vector<std::string> waive_bad_patterns(SourceFiles& files, const std::stop_token& stop);

}  // namespace hello::notif::yang
