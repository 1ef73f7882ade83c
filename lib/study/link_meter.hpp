#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/clock.hpp"

namespace hello::study {

/// The bytes that have left the tbf queue in the namespace of a routing socket. Interface counters will not
/// do: under segmentation offload they miss the headers of all but the first frame. Throws a StartError.
std::uint64_t read_tbf_bytes(int netlink);

/// Readings of a byte counter, from which the rate in any stretch of time can be had afterwards.
class LinkMeter {
 public:
  void add(WallTime time, std::uint64_t bytes) { readings_.push_back({time, static_cast<double>(bytes)}); }

  /// Empty unless the readings cover the stretch.
  std::optional<double> mbps(WallTime from, double seconds) const;

 private:
  struct Reading {
    WallTime time;
    double bytes;
  };

  std::optional<double> bytes_at(WallTime time) const;

  std::vector<Reading> readings_;
};

}  // namespace hello::study
