#pragma once

#include <cstdio>

#include "generator/max_rate.hpp"
#include "loader.hpp"

namespace hello::performance {

/// Runs the capacity search, and prints each step and the conclusion to `out`.
load::MaxRate search_and_print(Loader& loader, std::FILE* out);

}  // namespace hello::performance
