#pragma once

#include <string>
#include <vector>

#include "live/board.hpp"
#include "live/line.hpp"

namespace hello::live {

/// The rows of the live view, which has no more rows or columns than `screen`. A small screen gets the most
/// important parts, and a tiny one a single line.
std::vector<std::string> view_rows(const Snapshot& snapshot, const Screen& screen);

}  // namespace hello::live
