#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "notif/yang/context.hpp"

namespace hello::notif::yang {

struct Loaded {
  Context context;  ///< Compiled.
  std::size_t module_count = 0;
};

/// Loads one copy of each module that libyang takes, and adds a line to `skipped` for each other file of a
/// module. A copy that fails is removed from `files` if another can stand in for it.
Loaded load_modules(SourceFiles& files, std::vector<std::string>& skipped, const std::stop_token& stop);

}  // namespace hello::notif::yang
