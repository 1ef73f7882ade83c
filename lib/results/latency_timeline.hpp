#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"

namespace hello::stats {

/// A histogram for charts, of a few kilobytes. It has 32 buckets for each doubling, and stores only those
/// from its shortest value to its longest.
class CoarseHistogram {
 public:
  void record(Duration value);
  void add(const CoarseHistogram& other);

  std::uint64_t count() const { return count_; }

  /// Empty when there are no samples. Never below the true value, nor more than about 3% above it. The
  /// maximum, at 100, is exact.
  std::optional<Duration> percentile(double percent) const;

  /// The counts of the buckets, separated by spaces. The last is the bucket of the maximum.
  std::string encode() const;
  /// The reverse, for untrusted text. Empty if the text is damaged.
  static std::optional<CoarseHistogram> decode(std::string_view text, Duration max);

 private:
  /// Makes room for the buckets from `first` to `last`.
  void cover(std::size_t first, std::size_t last);

  std::vector<std::uint64_t> counts_;
  std::size_t first_ = 0;  ///< The bucket that `counts_` begins with.
  std::uint64_t count_ = 0;
  Duration max_{};
};

/// Latency over time, in memory that does not grow with the length of the run. Time is cut into slices of a
/// second, which are joined in pairs whenever there would be too many.
class LatencyTimeline {
 public:
  static constexpr std::size_t kMostSlices = 64;

  LatencyTimeline() = default;
  /// `slice_seconds` is a power of two.
  LatencyTimeline(std::uint64_t slice_seconds, std::vector<CoarseHistogram> slices);

  /// `at` counts from the start of the first slice.
  void record(Duration at, Duration latency);

  /// Adds one that began `delay_seconds` later. Each of its slices goes whole to where its middle falls.
  void add(const LatencyTimeline& other, std::uint64_t delay_seconds = 0);

  std::uint64_t slice_seconds() const { return std::uint64_t{1} << doublings_; }
  const std::vector<CoarseHistogram>& slices() const { return slices_; }
  std::uint64_t count() const;

 private:
  CoarseHistogram& slice_at(std::uint64_t second);
  void join_pairs();

  int doublings_ = 0;
  std::vector<CoarseHistogram> slices_;
};

}  // namespace hello::stats
