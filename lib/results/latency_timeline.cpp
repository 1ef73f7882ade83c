#include "results/latency_timeline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "results/histogram.hpp"
#include "results/result.hpp"

namespace hello::stats {
namespace {

/// How many of a `Histogram`'s buckets make one coarse bucket.
constexpr std::size_t kFineBuckets = 32;

Duration in_range(Duration value) {
  return std::clamp(value, Duration::zero(), Duration(Histogram::kLargest));
}

std::size_t bucket_of(Duration value) {
  return Histogram::bucket_of(static_cast<std::uint64_t>(value.count())) / kFineBuckets;
}

}  // namespace

void CoarseHistogram::cover(std::size_t first, std::size_t last) {
  if (counts_.empty()) first_ = first;
  const std::size_t added_below = first_ - std::min(first, first_);
  const std::size_t size = added_below + std::max(counts_.size(), std::max(last + 1, first_) - first_);
  counts_.reserve(size);  // Growing by itself, the vector would take up to twice as much.
  counts_.insert(counts_.begin(), added_below, 0);
  counts_.resize(size);
  first_ -= added_below;
}

void CoarseHistogram::record(Duration value) {
  value = in_range(value);
  const std::size_t bucket = bucket_of(value);
  if (bucket < first_ || bucket >= first_ + counts_.size()) [[unlikely]] {
    cover(bucket, bucket);
  }
  ++counts_[bucket - first_];
  ++count_;
  max_ = std::max(max_, value);
}

void CoarseHistogram::add(const CoarseHistogram& other) {
  if (other.count_ == 0) return;
  cover(other.first_, bucket_of(other.max_));
  for (std::size_t i = 0; i < other.counts_.size(); ++i)
    counts_[other.first_ - first_ + i] += other.counts_[i];
  count_ += other.count_;
  max_ = std::max(max_, other.max_);
}

std::optional<Duration> CoarseHistogram::percentile(double percent) const {
  if (count_ == 0) return std::nullopt;
  const double rank = Histogram::rank_of(percent, count_);
  std::uint64_t seen = 0;
  for (std::size_t i = 0; i + 1 < counts_.size(); ++i) {
    seen += counts_[i];
    if (static_cast<double>(seen) >= rank)
      return Duration(Histogram::highest_in((first_ + i + 1) * kFineBuckets - 1));
  }
  return max_;
}

std::string CoarseHistogram::encode() const {
  return fmt::format("{}", fmt::join(counts_, " "));
}

std::optional<CoarseHistogram> CoarseHistogram::decode(std::string_view text, Duration max) {
  CoarseHistogram histogram;
  histogram.max_ = in_range(max);
  histogram.first_ = bucket_of(histogram.max_) + 1;
  while (!text.empty()) {
    const auto count = to_unsigned(take_until(text, ' '));
    if (!count || *count > kLargestCount - histogram.count_ || histogram.first_ == 0) return std::nullopt;
    histogram.counts_.push_back(*count);
    histogram.count_ += *count;
    --histogram.first_;
  }
  if (histogram.counts_.empty() || histogram.counts_.back() == 0) return std::nullopt;
  return histogram;
}

LatencyTimeline::LatencyTimeline(std::uint64_t slice_seconds, std::vector<CoarseHistogram> slices)
    : doublings_(std::countr_zero(slice_seconds)), slices_(std::move(slices)) {}

void LatencyTimeline::record(Duration at, Duration latency) {
  slice_at(static_cast<std::uint64_t>(in_range(at) / std::chrono::seconds(1))).record(latency);
}

void LatencyTimeline::add(const LatencyTimeline& other, std::uint64_t delay_seconds) {
  while (doublings_ < other.doublings_) join_pairs();
  const std::uint64_t length = other.slice_seconds();
  for (std::size_t i = 0; i < other.slices_.size(); ++i)
    slice_at(delay_seconds + i * length + length / 2).add(other.slices_[i]);
}

std::uint64_t LatencyTimeline::count() const {
  std::uint64_t total = 0;
  for (const CoarseHistogram& slice : slices_) total += slice.count();
  return total;
}

CoarseHistogram& LatencyTimeline::slice_at(std::uint64_t second) {
  while ((second >> doublings_) >= kMostSlices) join_pairs();
  const std::size_t index = second >> doublings_;
  if (index >= slices_.size()) slices_.resize(index + 1);
  return slices_[index];
}

void LatencyTimeline::join_pairs() {
  std::vector<CoarseHistogram> joined((slices_.size() + 1) / 2);
  for (std::size_t i = 0; i < slices_.size(); ++i) joined[i / 2].add(slices_[i]);
  slices_ = std::move(joined);
  ++doublings_;
}

}  // namespace hello::stats
