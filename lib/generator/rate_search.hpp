#pragma once

#include <optional>

namespace hello::load {

/// Finds the highest rate that passes, one trial at a time: it doubles or halves until it has a pass and a
/// failure, narrows the gap to 5%, and confirms the answer with a second run. It runs nothing itself.
class RateSearch {
 public:
  explicit RateSearch(double first_rate) : next_(first_rate) {}

  /// The rate to try. Empty when the search is over.
  std::optional<double> next() const { return next_; }
  bool is_confirming() const { return confirming_; }

  /// The outcome at `next`.
  void record(bool passed);

  /// Once it is over: the rate that passed twice, if any did.
  std::optional<double> answer() const { return answer_; }

 private:
  std::optional<double> next_;
  std::optional<double> answer_;
  std::optional<double> highest_pass_;
  std::optional<double> lowest_failure_;
  bool confirming_ = false;
  int failed_confirmations_ = 0;
};

}  // namespace hello::load
