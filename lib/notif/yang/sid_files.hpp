#pragma once

#include <string>
#include <vector>

#include "notif/sid_names.hpp"

namespace hello::notif::yang {

/// The data nodes and identities of the `.sid` files (RFC 9595) under `folder`. Adds a line to `skipped` for
/// each file that is malformed, or that gives a SID another meaning than an earlier file did.
SidItems read_sid_files(const std::string& folder, std::vector<std::string>& skipped);

}  // namespace hello::notif::yang
