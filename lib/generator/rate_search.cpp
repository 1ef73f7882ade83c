#include "generator/rate_search.hpp"

#include <algorithm>
#include <cmath>

namespace hello::load {
namespace {

constexpr double kPrecision = 1.05;
constexpr double kLowestRate = 1;
constexpr double kHighestRate = 1e8;
/// Near its limit, any server passes and fails by turns.
constexpr double kNotableContradiction = 1.1;

/// Three significant digits, which is all that such a measurement has.
double rounded(double rate) {
  const double unit = std::pow(10, std::floor(std::log10(rate)) - 2);
  return std::round(rate / unit) * unit;
}

}  // namespace

void RateSearch::record(bool passed) {
  const double rate = *next_;
  if (highest_pass_ && lowest_failure_) ++trials_to_narrow_;
  const bool tries_again = !passed && !is_second_try_ && stage_ != Stage::kCheckingCeiling;
  is_second_try_ = tries_again;
  if (passed) {
    highest_pass_ = std::max(highest_pass_, std::optional(rate));
    passes_.insert(std::ranges::upper_bound(passes_, rate), rate);
    std::erase_if(failures_, [&](double failed) { return failed <= rate; });
  } else if (!tries_again) {
    lowest_failure_ = std::min(lowest_failure_.value_or(rate), rate);
    failures_.insert(std::ranges::upper_bound(failures_, rate), rate);
    std::erase_if(passes_, [&](double each) { return each >= rate; });
    if (stage_ != Stage::kNarrowing) checked_ceiling_ = rate;
  }
  if (ran_out_of_trials() || (passed && stage_ == Stage::kConfirming)) return next_.reset();
  if (!tries_again) choose_next();
}

void RateSearch::choose_next() {
  stage_ = Stage::kNarrowing;
  // Once a trial has been overturned, the limit is near it.
  const double stride = highest_pass_ && lowest_failure_ ? 1.2 : 2;
  if (passes_.empty()) {
    const double lowest = failures_.front();
    next_ =
        lowest > kLowestRate ? std::optional(std::max(kLowestRate, rounded(lowest / stride))) : std::nullopt;
    return;
  }
  const double floor = passes_.back();
  if (failures_.empty() && floor < kHighestRate) {
    next_ = std::min(kHighestRate, rounded(floor * stride));
  } else if (ceiling() > floor * kPrecision * 1.01) {
    // A confirmation that failed was a near miss, so the next try stays near it.
    const double middle = std::sqrt(floor * failures_.front());
    next_ =
        rounded(checked_ceiling_ == ceiling() ? std::max(middle, failures_.front() / kPrecision) : middle);
  } else {
    stage_ =
        checked_ceiling_ == ceiling() || failures_.empty() ? Stage::kConfirming : Stage::kCheckingCeiling;
    next_ = stage_ == Stage::kConfirming ? floor : failures_.front();
  }
}

std::optional<double> RateSearch::answer() const {
  if (next_ || passes_.size() < 2) return std::nullopt;
  return passes_[passes_.size() - 2];
}

std::optional<double> RateSearch::ceiling() const {
  return failures_.empty() ? std::nullopt : std::optional(failures_.front());
}

std::optional<RateSearch::Contradiction> RateSearch::contradiction() const {
  if (!highest_pass_ || !lowest_failure_ || *highest_pass_ < *lowest_failure_ * kNotableContradiction)
    return std::nullopt;
  return Contradiction{*highest_pass_, *lowest_failure_};
}

}  // namespace hello::load
