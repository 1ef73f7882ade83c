#pragma once

#include <functional>
#include <string>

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

/// What goes into each file. Only those that are wanted are called.
struct Contents {
  std::function<std::string()> json;
  std::function<std::string()> csv;
  std::function<std::string()> html;
  std::function<std::string()> hlog;
};

/// The same, for any report.
void write_outputs(const Outputs& outputs, const std::string& text, const Contents& contents);

}  // namespace hello::report
