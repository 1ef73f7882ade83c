#pragma once

#include <string>
#include <vector>

#include "base/descriptor.hpp"
#include "report/sweep.hpp"
#include "results/result.hpp"
#include "study/inputs.hpp"
#include "study/manifest.hpp"

namespace hello::study {

/// A study's folder, held for writing.
class Folder {
 public:
  /// Makes the folder, or resumes in it. Throws a UsageError if a study is running in it, or if it holds
  /// results of a study that is finished, that is a different one, or whose inputs have changed.
  Folder(std::string path, Manifest manifest);
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  /// Only its owner can enter it. It is removed at the end, or by the next study here after a kill.
  std::string scratch() const { return path_ + "/.scratch"; }

  const report::Sweep& sweep() const { return sweep_; }

  /// A result is never replaced, not even that of a run that was cut short: a retry would hide the cause.
  bool is_done(std::size_t run) const { return !sweep_.runs[run].file.empty(); }

  /// `files_read` are the run's inputs, which it read after `since`.
  void save_result(std::size_t run, const stats::Result& result, const std::vector<std::string>& files_read,
                   WallTime since);
  void save_failure(std::size_t run, const std::string& why);

  /// `report.html`, `results.csv` and the charts.
  void save_reports() const;

 private:
  std::string path_;
  Descriptor lock_;
  Manifest manifest_;
  report::Sweep sweep_;
  Inputs inputs_;
};

/// The study in a folder, finished or not. Throws a UsageError.
report::Sweep read_sweep(const std::string& folder);

/// The paths of the results in a study's folder, in the order in which they were planned.
std::vector<std::string> result_files(const std::string& folder);

/// For each run that failed without leaving a result, an empty result that has the run's place in the study.
std::vector<stats::Result> runs_without_results(const std::string& folder);

}  // namespace hello::study
