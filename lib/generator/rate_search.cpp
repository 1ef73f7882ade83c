#include "generator/rate_search.hpp"

#include <algorithm>
#include <cmath>

namespace hello::load {
namespace {

constexpr double kPrecision = 1.05;
constexpr double kLowestRate = 1;
constexpr double kHighestRate = 1e8;
constexpr int kMostConfirmations = 8;

/// Three significant digits, which is all that such a measurement has.
double rounded(double rate) {
  const double unit = std::pow(10, std::floor(std::log10(rate)) - 2);
  return std::round(rate / unit) * unit;
}

}  // namespace

void RateSearch::record(bool passed) {
  const double rate = *next_;
  next_.reset();
  (passed ? highest_pass_ : lowest_failure_) = rate;
  if (confirming_) {
    if (passed) {
      answer_ = rate;
    } else if (++failed_confirmations_ < kMostConfirmations) {
      // The pass was luck. Step down, further each time, until a rate passes twice in a row.
      next_ = rounded(rate / std::pow(kPrecision, failed_confirmations_));
      highest_pass_.reset();
      confirming_ = false;
    }
    return;
  }
  if (!highest_pass_) {
    if (rate > kLowestRate) next_ = std::max(kLowestRate, rounded(rate / 2));
  } else if (!lowest_failure_ && rate < kHighestRate) {
    next_ = std::min(kHighestRate, rounded(rate * 2));
  } else {
    const double middle = rounded(std::sqrt(*highest_pass_ * lowest_failure_.value_or(rate)));
    confirming_ = lowest_failure_.value_or(rate) <= *highest_pass_ * kPrecision * 1.01;
    next_ = confirming_ ? *highest_pass_ : middle;
  }
}

}  // namespace hello::load
