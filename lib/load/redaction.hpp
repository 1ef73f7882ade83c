#pragma once

#include <string>
#include <vector>

namespace hello::load {

/// Replaces each secret in `text` with `***`. An excerpt may hold only part of one, so any run of six of its
/// characters goes too. Secrets under three characters are left, since striking them out would give them
/// away.
void strike_out(std::string& text, const std::vector<std::string>& secrets);

}  // namespace hello::load
