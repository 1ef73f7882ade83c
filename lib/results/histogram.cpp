#include "results/histogram.hpp"

#include <cmath>

namespace hello::stats {

std::uint64_t Histogram::highest_in(std::size_t bucket) {
  const std::size_t doublings = std::max<std::size_t>(bucket >> 10, 1) - 1;
  return ((bucket - (doublings << 10) + 1) << doublings) - 1;
}

double Histogram::rank_of(double percent, std::uint64_t count) {
  // 99.9% of 1,000 must be rank 999, though the product in binary is a little more.
  return std::ceil(percent / 100 * static_cast<double>(count) * (1 - 1e-14));
}

void Histogram::grow(std::size_t index) {
  const std::size_t size = (index | 1023) + 1;
  if (size <= counts_.size()) return;
  // Doubling the storage, as resize() alone would, is wasted: each 1,024 buckets double the range.
  counts_.reserve(size);
  counts_.resize(size);
}

void Histogram::add(const Histogram& other) {
  if (other.count() == 0) return;
  const std::size_t last = bucket_of(other.totals_.max);
  grow(last);
  for (std::size_t i = bucket_of(other.totals_.min); i <= last; ++i) counts_[i] += other.counts_[i];
  totals_.add(other.totals_);
}

void Histogram::clear() {
  if (count() == 0) return;
  std::fill(counts_.data() + bucket_of(totals_.min), counts_.data() + bucket_of(totals_.max) + 1, 0);
  totals_ = {};
}

std::optional<Duration> Histogram::min() const {
  return count() == 0 ? std::nullopt : std::optional(Duration(totals_.min));
}

std::optional<Duration> Histogram::max() const {
  return count() == 0 ? std::nullopt : std::optional(Duration(totals_.max));
}

std::optional<Duration> Histogram::mean() const {
  if (count() == 0) return std::nullopt;
  return Duration(static_cast<std::int64_t>((totals_.sum + count() / 2) / count()));
}

std::optional<Duration> Histogram::percentile(double percent) const {
  if (count() == 0 || percent <= 0) return min();
  const double rank = rank_of(percent, count());
  std::uint64_t seen = 0;
  for (std::size_t i = bucket_of(totals_.min); i < bucket_of(totals_.max); ++i) {
    seen += counts_[i];
    if (static_cast<double>(seen) >= rank) return Duration(highest_in(i));
  }
  return max();
}

}  // namespace hello::stats
