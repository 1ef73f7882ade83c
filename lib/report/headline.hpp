#pragma once

#include <vector>

#include "report/html.hpp"
#include "report/sweep.hpp"
#include "results/result.hpp"

namespace hello::report {

/// The few figures that a reader of this kind of run wants first.
std::vector<Tile> headline_figures(const stats::Result& result, const stats::Verdict& verdict);

/// The best and the worst rate and p99 among the combinations whose runs all passed. Empty unless there are
/// several of those.
std::vector<Tile> headline_figures(const Sweep& sweep);

}  // namespace hello::report
