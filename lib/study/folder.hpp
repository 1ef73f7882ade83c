#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "base/descriptor.hpp"
#include "report/sweep.hpp"
#include "results/result.hpp"

namespace hello::study {

/// The files that the runs of a study have read, each with a digest of what it held then. Paths are as the
/// runs gave them, so a relative one is checked where the next run would look for it.
class Inputs {
 public:
  /// Throws a UsageError if `record` is missing or damaged, or if a file that it lists has changed.
  static Inputs unchanged_since(const std::string& record);

  /// Adds a file that was read at some time after `since`.
  void add(const std::string& path, WallTime since);

  /// Only its owner can read the record, since the digest of a file would confirm a guess at a password in
  /// it.
  void save(const std::string& record) const;

 private:
  std::map<std::string, std::string> digests_;
};

/// What a folder says of the study in it, as `study.manifest`.
struct Manifest {
  std::string command;
  std::string inputs;  ///< A digest of what the command does not show: input files and hidden values.
  std::string machine;
  std::string date;
  std::vector<report::SweepRun> runs;  ///< Their places in the grid, and why those without a result failed.
};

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
