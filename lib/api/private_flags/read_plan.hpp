#pragma once

#include <string>
#include <vector>

#include "generator/plan.hpp"

namespace hello::private_flags {

/// The plan that `performance` would make of these arguments. Throws a UsageError. Any thread may call it.
load::Plan read_plan(const std::vector<std::string>& arguments);

}  // namespace hello::private_flags
