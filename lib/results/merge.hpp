#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "results/result.hpp"

namespace hello::stats {

/// Puts the shards of one job together, as one run over all their samples. Its window reaches from the first
/// shard's start to the last one's end, so shards that did not run at the same time cannot inflate the rate.
/// Each shard is added up as it comes, so memory hardly grows with their number.
class ShardMerger {
 public:
  /// `source` names where it came from. Throws a UsageError if it is no shard, is repeated, or has other
  /// settings than the rest.
  void add(Result shard, const std::string& source);

  /// Throws a UsageError that lists any missing shards.
  Result merged() const;

 private:
  struct Entry {
    std::string source;
    std::vector<Warning> warnings;
  };

  /// The seconds of shards that started within the same tenth of a second. They can be added up before the
  /// earliest start of all is known.
  struct Timeline {
    WallTime started_at = WallTime::max();
    std::vector<Interval> intervals;
    std::vector<Step> steps;  ///< With only their names and timelines.
  };

  void check_belongs(const Result& shard, const std::string& source) const;
  void check_none_missing() const;
  /// Takes the intervals and the timelines out of `shard`.
  void add_window(Result& shard);

  std::map<std::uint32_t, Entry> shards_;  ///< By rank.
  Result lowest_rank_;                     ///< Its settings stand for the job's.
  Result total_;  ///< Without `timelines_`. Its times count from the start of the shard that came first.
  std::map<WallTime, Timeline> timelines_;
  double threads_ = 0;
  // In seconds from `total_.started_at`.
  double last_start_ = 0;
  double first_end_ = HUGE_VAL;
  double last_end_ = 0;
};

}  // namespace hello::stats
