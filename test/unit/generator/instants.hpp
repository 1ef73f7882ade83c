#pragma once

#include "base/clock.hpp"

namespace hello::load {

/// The instant that is `time` after the start of a test's run.
inline TimePoint at(Duration time) {
  return TimePoint(std::chrono::hours(1) + time);
}

}  // namespace hello::load
