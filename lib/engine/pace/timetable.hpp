#pragma once

#include <cstdint>

namespace hello::load {

/// A time of its own for each request of a job. All threads read it at once.
///
/// A turn's number is then its request's position in the timetable. A warm-up holds the mean rate, and
/// numbers its turns from `size` on.
class Timetable {
 public:
  virtual ~Timetable() = default;

  /// At least 1.
  virtual std::uint64_t size() const = 0;
  /// Seconds from the start, for a position below `size`. They never fall.
  virtual double time_of(std::uint64_t position) const = 0;
  /// Its length, which goes past the last request.
  virtual double seconds() const = 0;
};

}  // namespace hello::load
