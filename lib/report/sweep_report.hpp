#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "report/chart.hpp"
#include "report/sweep.hpp"

namespace hello::report {

/// The verdict, the failures, the warnings and a table of medians. Safe for a terminal.
/// A table that is wider than `columns` is cut in two.
std::string sweep_text(const Sweep& sweep, std::size_t columns = SIZE_MAX);

/// A row for each run that has ended: the varied values, the figures, then how it went.
std::string sweep_csv(const Sweep& sweep);

/// A self-contained HTML page.
std::string sweep_page(const Sweep& sweep);

struct NamedChart {
  std::string name;  ///< Letters, digits, `_` and `-`, so it can name a file.
  Chart chart;
};

/// Each figure that has data, against one varied name: the bandwidth, or else the numeric one with the most
/// values. The other names make the series, and further sets of charts if the series would be too many.
/// There are no charts if each figure would need more than 200 of them, or 20,000 points.
std::vector<NamedChart> sweep_charts(const Sweep& sweep);

}  // namespace hello::report
