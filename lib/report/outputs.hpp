#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "judge/compare/comparison.hpp"
#include "judge/verdict.hpp"
#include "report/sweep.hpp"
#include "results/result.hpp"

namespace hello::report {

/// The files that are wanted, by format. `-` is standard output.
using Outputs = std::map<std::string_view, std::string>;

/// The names of the formats, which are also their flags. Each views a whole string literal.
std::vector<std::string_view> output_formats();

/// The text for `--help` of one of those names.
const char* output_help(std::string_view name);

/// Whether any output is `-`. If so, text for people must go to standard error.
bool takes_standard_output(const Outputs& outputs);

/// The same for all the names of one file.
std::filesystem::path destination(const std::string& path);

/// For before a run. Throws a UsageError if a file cannot be written, if it holds anything but an earlier
/// output of the same format, or if two are the same.
void check_outputs(const Outputs& outputs);

/// Writes the text report to standard output (to standard error when a file is `-`), and the files. If any
/// fails, the rest are still written, and then a UsageError names all that failed. A result that could not be
/// saved as JSON goes to standard error.
void write_outputs(const Outputs& outputs, const stats::Result& result, const stats::Verdict& verdict);

/// The same for many runs, for which some formats have no form.
void write_outputs(const Outputs& outputs, const Sweep& sweep);

/// Whether a comparison has a form in that format.
bool can_hold_comparison(std::string_view format);
void write_outputs(const Outputs& outputs, const stats::Comparison& comparison);

}  // namespace hello::report
