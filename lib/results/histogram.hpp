#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"

namespace hello::stats {

/// What a histogram knows exactly, beside its buckets. In nanoseconds.
struct Totals {
  /// 64 bits would hold only a day of 250,000 requests in flight.
  __extension__ using Sum = unsigned __int128;

  std::uint64_t count = 0;
  std::uint64_t min = UINT64_MAX;
  std::uint64_t max = 0;
  Sum sum = 0;

  void add(const Totals& other) {
    count += other.count;
    min = std::min(min, other.min);
    max = std::max(max, other.max);
    sum += other.sum;
  }
  bool operator==(const Totals&) const = default;
};

/// An HdrHistogram of nanoseconds with three significant digits, plus the exact minimum, maximum and sum.
/// Its size depends on the largest value, never on how many there are.
class Histogram {
 public:
  /// About 417 days. Longer values count as this.
  static constexpr std::int64_t kLargest = (std::int64_t{1} << 55) - 1;

  /// Negative values count as zero.
  void record(Duration value, std::uint64_t times = 1) {
    if (times == 0) return;
    const auto ns = static_cast<std::uint64_t>(std::clamp<std::int64_t>(value.count(), 0, kLargest));
    const std::size_t index = bucket_of(ns);
    if (index >= counts_.size()) [[unlikely]] {
      grow(index);
    }
    counts_[index] += times;
    totals_.add({times, ns, ns, Totals::Sum{ns} * times});
  }
  void add(const Histogram& other);

  /// Empties it and keeps its storage.
  void clear();

  std::uint64_t count() const { return totals_.count; }

  // All empty when there are no samples.
  std::optional<Duration> min() const;
  std::optional<Duration> max() const;
  std::optional<Duration> mean() const;
  /// `percent` is from 0 to 100. The answer is never below the true value, nor more than 0.1% above it.
  std::optional<Duration> percentile(double percent) const;

  /// The place of a percentile among `count` samples in rising order, counted from 1.
  static double rank_of(double percent, std::uint64_t count);

  /// HdrHistogram's index for a value: 2,048 buckets of width 1, then 1,024 for each doubling.
  static constexpr std::size_t bucket_of(std::uint64_t ns) {
    const auto doublings = static_cast<std::size_t>(std::bit_width(ns | 2047) - 11);
    return (doublings << 10) + (ns >> doublings);
  }
  /// The highest value of a bucket, in nanoseconds.
  static std::uint64_t highest_in(std::size_t bucket);

  /// How many samples each bucket holds.
  const std::vector<std::uint64_t>& buckets() const { return counts_; }

 private:
  friend class PackedHistogram;

  void grow(std::size_t index);

  std::vector<std::uint64_t> counts_;
  Totals totals_;
};

/// A histogram stored in little space, for the many that a run keeps and rarely reads. Packing is cheap
/// enough for an event loop to do once a second.
class PackedHistogram {
 public:
  PackedHistogram() = default;
  explicit PackedHistogram(const Histogram& histogram);
  Histogram unpack() const;

  /// HdrHistogram's compressed V2 form in base64, which begins `HISTF`. It does not hold the totals.
  std::string encode() const;

  /// The reverse, for untrusted text. Throws a UsageError if it is damaged or does not agree with `totals`.
  static PackedHistogram decode(std::string_view text, const Totals& totals);

  const Totals& totals() const { return totals_; }
  std::size_t size_in_bytes() const { return runs_.size(); }

 private:
  std::string runs_;  ///< The V2 payload: a varint per bucket, or a negative one for a run of empty buckets.
  Totals totals_;
};

}  // namespace hello::stats
