#include "engine/progress/timeline.hpp"

#include <algorithm>

namespace hello::load {
namespace {

using Kind = stats::Interval::Phase;

constexpr std::size_t kLongestHistory = 400;
constexpr std::size_t kRecentSeconds = 10;

/// The sliver at the end of a phase has too few requests to show as a rate of its own.
constexpr double kShortestShownSeconds = 0.5;

}  // namespace

void Timeline::Sum::append(const Sum& later) {
  seconds += later.seconds;
  valid += later.valid;
  failed += later.failed;
  for (const auto& [name, count] : later.counts) counts[name] += count;
  latency.add(later.latency);
}

stats::Progress::Rates Timeline::Sum::figures() const {
  if (seconds <= 0) return {};
  stats::Progress::Rates rates{
      static_cast<double>(valid) / seconds, {}, latency.percentile(50), latency.percentile(99)};
  for (const auto& [name, count] : counts) rates.count_rates[name] = static_cast<double>(count) / seconds;
  return rates;
}

void Timeline::add(std::size_t thread, const stats::Interval& interval) {
  std::optional<Place>& last = threads_[thread].last;
  last = Place(interval.phase, last && last->first == interval.phase ? last->second + 1 : 0);
  Sum& sum = incomplete_[*last];
  sum.append({0, interval.valid, interval.failed, interval.counts, interval.latency.unpack()});
  sum.seconds = std::max(sum.seconds, interval.seconds);
}

bool Timeline::is_complete(const Place& place) const {
  return std::ranges::all_of(threads_,
                             [&](const Thread& thread) { return thread.has_ended || thread.last >= place; });
}

void Timeline::take(Kind phase, Sum second, stats::Progress& progress) {
  if (phase == Kind::kDrain) {
    // As in the result, a response after the window counts in the latency but not in the rate.
    window_.latency.add(second.latency);
  } else {
    (phase == Kind::kWarmup ? warmup_ : window_).append(second);
  }
  if (second.seconds >= kShortestShownSeconds) {
    if (progress.history.size() == kLongestHistory) progress.history.erase(progress.history.begin());
    progress.history.push_back({second.figures(), second.failed, phase == Kind::kWarmup});
  }
  if (recent_.size() == kRecentSeconds) recent_.pop_front();
  recent_.push_back(std::move(second));
}

void Timeline::update(stats::Progress& progress) {
  bool has_news = false;
  while (!incomplete_.empty() && is_complete(incomplete_.begin()->first)) {
    auto second = incomplete_.extract(incomplete_.begin());
    // The recent figures, like all others, leave the warm-up out once it is over.
    if (second.key() == Place(Kind::kMeasure, 0)) recent_.clear();
    take(second.key().first, std::move(second.mapped()), progress);
    has_news = true;
  }
  progress.overall = (progress.window_has_begun ? window_ : warmup_).figures();
  if (!has_news) return;
  Sum recent;
  for (const Sum& second : recent_) recent.append(second);
  progress.last_ten_seconds = recent.figures();
  progress.latency = stats::PackedHistogram(window_.latency);
}

}  // namespace hello::load
