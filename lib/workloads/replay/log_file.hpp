#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace hello::load::replay {

/// Reads text, gzip data, or any series of both, as `cat access.log*` gives. It cuts a line that is too long.
/// Throws a UsageError.
void for_each_line(const std::string& path, const std::function<void(std::string_view)>& visit);

}  // namespace hello::load::replay
