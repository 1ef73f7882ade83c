#pragma once

#include <algorithm>
#include <vector>

namespace hello::stats {

/// A stretch of time, in seconds from the start of a window.
struct Stretch {
  double start = 0;
  double end = 0;
};

/// In order, and none overlaps the next.
using Stretches = std::vector<Stretch>;

inline double total_seconds(const Stretches& stretches) {
  double total = 0;
  for (const Stretch& stretch : stretches) total += stretch.end - stretch.start;
  return total;
}

/// Keeps of `common` the time that one more thread or shard has in its `own` stretches too. Outside the time
/// that it was `at_work`, it has no say.
inline void narrow(Stretches& common, Stretches own, const Stretch& at_work) {
  constexpr double kFar = 1e18;
  for (Stretch& stretch : own)
    stretch = {std::max(stretch.start, at_work.start), std::min(stretch.end, at_work.end)};
  std::erase_if(own, [](const Stretch& stretch) { return stretch.end <= stretch.start; });
  own.insert(own.begin(), {-kFar, at_work.start});
  own.push_back({at_work.end, kFar});
  Stretches both;
  for (auto first = common.begin(), second = own.begin(); first != common.end() && second != own.end();) {
    const Stretch shared{std::max(first->start, second->start), std::min(first->end, second->end)};
    if (shared.start < shared.end) both.push_back(shared);
    ++(first->end < second->end ? first : second);
  }
  common = std::move(both);
}

}  // namespace hello::stats
