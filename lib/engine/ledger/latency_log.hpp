#pragma once

#include "results/histogram.hpp"

namespace hello::load {

/// Collects the latencies and the times to the first byte of one kind of request. A small response comes in
/// one read, so the two are equal, and one sample then serves both.
class LatencyLog {
 public:
  void record(Duration first_byte, Duration latency) {
    if (first_byte == latency) return equal_.record(latency);
    first_byte_.record(first_byte);
    latency_.record(latency);
  }

  void add_to(stats::Histogram& first_byte, stats::Histogram& latency) const {
    first_byte.add(equal_);
    first_byte.add(first_byte_);
    add_latency_to(latency);
  }

  void add_latency_to(stats::Histogram& latency) const {
    latency.add(equal_);
    latency.add(latency_);
  }

 private:
  stats::Histogram equal_;
  stats::Histogram first_byte_;
  stats::Histogram latency_;
};

}  // namespace hello::load
