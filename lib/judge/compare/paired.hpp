#pragma once

#include <array>
#include <vector>

#include "judge/compare/comparison.hpp"

namespace hello::stats {

/// Judges two servers by pairs of samples that were taken side by side, so that what slowed both cancels out.
class PairedSamples {
 public:
  /// The old side's sample, and the new side's.
  using Pair = std::array<Result, 2>;

  explicit PairedSamples(RegressionLimits limits) : limits_(std::move(limits)) {}

  /// It counts only for the steps that no later sample has, which are those of a setup.
  void add_warmup(const Pair& pair);
  void add(const Pair& pair);
  /// The samples from now on are of other processes.
  void note_restart() { ++processes_; }

  /// `are_neighbours` says that the pairs were taken one after another with no random order, so that what
  /// moved one may have moved the next.
  Comparison::Section judge(const Risks& risks, bool are_neighbours) const;

 private:
  using Tallies = std::array<ComparedFigure::Tally, 2>;

  /// Neighbouring pairs make one block once they have samples enough for the figure.
  struct Block {
    double log_ratio;
    std::size_t processes;
    std::array<double, 2> amounts;
    std::array<double, 2> bases;
  };

  struct Series {
    Tallies warmup;
    Tallies total;
    Tallies pending;
    std::vector<Block> blocks;
  };

  void find_figures(const Pair& pair);
  void measure(Change& change, const Series& series, const Risks& risks, bool are_neighbours) const;
  Estimate luck_of_processes(const std::vector<Block>& blocks, const Estimate& within) const;

  RegressionLimits limits_;
  std::vector<ComparedFigure> figures_;
  std::vector<Series> series_;  ///< By figure.
  std::size_t processes_ = 1;   ///< How many each side has had.
  // Of the old side.
  double seconds_ = 0;
  double busy_seconds_ = 0;
};

}  // namespace hello::stats
