#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/sweep.hpp"

namespace hello::study {

/// What a folder says of the study in it, as `study.manifest`.
struct Manifest {
  std::string command;
  std::string inputs;  ///< A digest of what the command does not show: input files and hidden values.
  std::string machine;
  std::string date;
  std::vector<report::SweepRun> runs;  ///< Their places in the grid, and why those without a result failed.
};

std::string manifest_text(const Manifest& manifest);

/// Throws a UsageError.
Manifest parse_manifest(std::string_view text);

}  // namespace hello::study
