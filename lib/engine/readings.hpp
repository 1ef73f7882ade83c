#pragma once

#include <optional>
#include <vector>

#include "engine/phases.hpp"

namespace hello::load {

/// Readings of one value, taken now and then. It is taken to move evenly between two of them.
class Readings {
 public:
  void add(TimePoint time, std::optional<double> value) {
    if (value && (readings_.empty() || time > readings_.back().time)) readings_.push_back({time, *value});
  }

  // Both are empty unless the readings cover a part of the span.
  std::optional<double> at_end_of(const Span& span) const;
  /// How much it grew in each second. Empty if it fell, as a counter does that has started again.
  std::optional<double> growth_in(const Span& span) const;

 private:
  struct Point {
    TimePoint time;
    double value = 0;
  };

  std::optional<Span> covered(const Span& span) const;
  double at(TimePoint time) const;

  std::vector<Point> readings_;
};

/// The TCP segments that this machine, or its network namespace, has sent again since it started.
std::optional<double> count_tcp_retransmissions();

}  // namespace hello::load
