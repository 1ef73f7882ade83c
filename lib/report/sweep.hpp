#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "judge/metric.hpp"
#include "judge/spread.hpp"
#include "results/result.hpp"

namespace hello::report {

/// How a sweep shows a figure that a run declared.
struct SweepFigure {
  std::string name;     ///< Its column in `results.csv`.
  std::string heading;  ///< In a table.
  std::string title;    ///< Of its chart.
  std::string unit;
  bool is_main = true;  ///< Otherwise only the CSV has it.
};

/// One run among many, reduced to what their report needs.
struct SweepRun {
  enum class Status { kPassed, kFailed, kPending };

  stats::Varied varied;
  std::uint32_t repeat = 1;
  std::string file;  ///< Where its result is, if it has one.
  Status status = Status::kPending;
  std::string failure;  ///< Why it failed.
  std::string bottleneck;
  std::vector<stats::Finding> findings;
  std::vector<SweepFigure> declared;
  /// By the names of `figure_names`, where there is data.
  std::map<std::string, double, std::less<>> figures;

  /// Its varied values and, after the first, its repeat.
  std::string label() const;
};

/// Many runs, all with the same varied names in the same order.
struct Sweep {
  std::vector<SweepRun> runs;
  std::string command;  ///< These three are empty if they are not known.
  std::string machine;
  std::string date;
  std::string title;  ///< The user's name for it, if any.

  bool passed() const;
  /// Those of all its runs.
  std::vector<SweepFigure> declared_figures() const;
  /// The figures that every run has, and then the declared ones, as `results.csv` names them.
  std::vector<std::string> figure_names() const;
};

/// The repeats of one combination of values.
struct Cell {
  std::vector<const SweepRun*> runs;

  const stats::Varied& varied() const { return runs.front()->varied; }
  std::optional<stats::Spread> spread(std::string_view figure) const;
};

/// In the order of their first runs. They point into `sweep`.
std::vector<Cell> cells_of(const Sweep& sweep);

/// Judges the result by its own thresholds.
SweepRun summarize_run(const stats::Result& result, std::string file);

/// Makes a sweep of saved results, and keeps of each only what the sweep shows. If they are not all from one
/// study, the settings in which they differ take the place of what was varied.
class SweepBuilder {
 public:
  void add(const stats::Result& result, std::string file);

  /// Adds a run of a study that left no result, because it failed or has yet to be made. These come last.
  void add_without_result(SweepRun run) { without_result_.push_back(std::move(run)); }

  /// At least one result must have been added.
  Sweep finish() &&;

 private:
  void vary_by_settings();

  /// A setting of one run, as text.
  std::string setting(std::size_t run, const std::string& name) const;
  bool tells_runs_apart(const std::string& name, const std::set<std::string>& others) const;

  Sweep sweep_;
  std::vector<SweepRun> without_result_;
  bool one_study_ = true;
  stats::Config first_config_;
  std::set<std::string> differing_;
  std::vector<stats::Varied> differences_;  ///< For each run, its settings that are not the first run's.
};

}  // namespace hello::report
