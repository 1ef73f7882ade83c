#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"

namespace hello::stats {

/// An HdrHistogram of nanoseconds with three significant digits, plus the exact minimum, maximum and sum.
/// Its size depends on the largest value, never on how many there are.
class Histogram {
 public:
  /// Negative values count as zero.
  void record(Duration value, std::uint64_t times = 1);
  void add(const Histogram& other);

  /// Empties it and keeps its storage.
  void clear();

  std::uint64_t count() const { return count_; }

  // All empty when there are no samples.
  std::optional<Duration> min() const;
  std::optional<Duration> max() const;
  std::optional<Duration> mean() const;
  /// `percent` is from 0 to 100. The answer is never below the true value, nor more than 0.1% above it.
  std::optional<Duration> percentile(double percent) const;
};

/// A histogram stored in little space, for the many that a run keeps and rarely reads. Packing is cheap
/// enough for an event loop to do once a second.
class PackedHistogram {
 public:
  PackedHistogram() = default;
  explicit PackedHistogram(const Histogram& histogram);
  Histogram unpack() const;
};

}  // namespace hello::stats
