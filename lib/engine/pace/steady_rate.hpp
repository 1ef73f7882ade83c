#pragma once

#include <vector>

namespace hello::load {

/// Whether a warm-up may end, given the responses in each quarter of a second so far. It takes 1.5 s at the
/// least, and up to 8 s when responses are too few to tell sooner.
bool is_steady(const std::vector<double>& counts_per_quarter_second);

}  // namespace hello::load
