#pragma once

#include <functional>
#include <string>

#include "report/sweep.hpp"
#include "study/plan.hpp"

namespace hello::study {

struct Outcome {
  report::Sweep sweep;
  int signal = 0;          ///< The one that interrupted it.
  bool bad_usage = false;  ///< A run refused its flags or an input file.
};

/// Performs the runs that the folder has no result for, and keeps its results and reports up to
/// date. A run that fails is marked and the rest go on. Throws, before any run, a UsageError or a StartError
/// for what would stop them all. `tell` gets lines of progress. The process must have a single thread.
Outcome run_study(const Study& study, const std::string& folder_path,
                  const std::function<void(const std::string&)>& tell);

}  // namespace hello::study
