#pragma once

#include <optional>
#include <vector>

namespace hello::load {

/// Finds the highest rate that passes, one trial at a time: it doubles or halves until it has a pass and a
/// failure, narrows the gap to 5%, and then tries both ends again. Noise can only make a trial fail, so a
/// rate has failed only once it has done so twice in a row. It runs nothing itself.
class RateSearch {
 public:
  /// How many trials may follow the first that has both a pass and a failure behind it.
  static constexpr int kMostTrialsToNarrow = 20;

  explicit RateSearch(double first_rate) : next_(first_rate) {}

  /// The rate to try. Empty when the search is over.
  std::optional<double> next() const { return next_; }
  bool is_confirming() const { return stage_ == Stage::kConfirming; }

  /// The outcome at `next`.
  void record(bool passed);

  // Once it is over.
  /// The highest rate that passed, as did a second trial at that rate or above.
  std::optional<double> answer() const;
  /// The lowest rate that failed.
  std::optional<double> ceiling() const;
  bool ran_out_of_trials() const { return trials_to_narrow_ >= kMostTrialsToNarrow; }

  /// Two trials that no steady server would give: it passed at a rate well above one at which it failed.
  struct Contradiction {
    double passed;
    double failed;
  };
  std::optional<Contradiction> contradiction() const;

 private:
  enum class Stage : char { kNarrowing, kCheckingCeiling, kConfirming };

  void choose_next();

  std::optional<double> next_;
  Stage stage_ = Stage::kNarrowing;
  bool is_second_try_ = false;
  int trials_to_narrow_ = 0;
  // What no later trial has overturned, in rising order.
  std::vector<double> passes_;
  std::vector<double> failures_;
  std::optional<double> checked_ceiling_;
  std::optional<double> highest_pass_;
  std::optional<double> lowest_failure_;
};

}  // namespace hello::load
