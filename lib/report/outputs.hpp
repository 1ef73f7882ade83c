#pragma once

#include <string>

#include "report/sweep.hpp"
#include "stats/result.hpp"
#include "stats/thresholds.hpp"

namespace hello::report {

/// File names. Empty is not wanted, and `-` is standard output.
struct Outputs {
  std::string json;
  std::string csv;
  std::string html;
  std::string hlog;
};

/// For before a run. Throws a UsageError if a file cannot be written, or if two are the same.
void check_outputs(const Outputs& outputs);

/// Writes the text report to standard output (to standard error when a file is `-`), and the files. If any
/// fails, the rest are still written, and then a UsageError names all that failed. A result that could not be
/// saved as JSON goes to standard error.
void write_outputs(const Outputs& outputs, const stats::Result& result, const stats::Verdict& verdict);

/// The same for many runs, which have only a CSV file and a page.
void write_outputs(const Outputs& outputs, const Sweep& sweep);

}  // namespace hello::report
