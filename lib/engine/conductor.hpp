#pragma once

#include <cstddef>
#include <vector>

#include "base/clock.hpp"
#include "results/result.hpp"

namespace hello::load {

/// Lets the caller of a run say, during its window, which groups send, and read their figures as it goes.
class Conductor {
 public:
  /// Some of the run's groups, by their positions.
  struct Groups {
    std::size_t first;
    std::size_t count;
  };

  virtual TimePoint now() const = 0;
  /// Returns false if the run cannot go on: it was interrupted, its window is over, or all its groups are
  /// done.
  virtual bool wait_until(TimePoint time) = 0;

  /// They start nothing more. Returns whether all their requests have ended by `deadline`.
  virtual bool hold(Groups groups, TimePoint deadline) = 0;
  virtual void release(Groups groups) = 0;

  /// For each, what it has measured since its last sample or its release. The run's own results will lack
  /// that.
  virtual std::vector<stats::Result> take_samples(Groups groups) = 0;

 protected:
  ~Conductor() = default;
};

}  // namespace hello::load
