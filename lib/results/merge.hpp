#pragma once

#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "results/result.hpp"

namespace hello::stats {

/// Puts the shards of one job together, as one run over all their samples. Its window reaches from the first
/// shard's start to the last one's end, so shards that did not run at the same time cannot inflate the rate.
/// Each shard is added up as it comes, so memory hardly grows with their number.
class ShardMerger {
 public:
  /// `may_differ` are the settings that each host may give its shard, such as the names of files.
  explicit ShardMerger(std::set<std::string> may_differ = {}) : may_differ_(std::move(may_differ)) {}

  /// `source` names where it came from. Throws a UsageError if it is no shard, is repeated, or has other
  /// settings than the rest.
  void add(Result shard, const std::string& source);

  /// Throws a UsageError that lists any missing shards.
  Result merged() const;

 private:
  struct Entry {
    std::string source;
    std::vector<Finding> findings;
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
  void narrow_failing_times(const Result& shard);

  std::set<std::string> may_differ_;
  std::map<std::uint32_t, Entry> shards_;  ///< By rank.
  Result lowest_rank_;                     ///< Its settings stand for the job's.
  Result total_;  ///< Without `timelines_`. Its times count from the start of the shard that came first.
  std::map<WallTime, Timeline> timelines_;
  std::vector<ShardMerger> groups_;
  double threads_ = 0;
  /// When all shards were out of reach, were failing, and were failing in each step. Empty once a shard has
  /// not said when it was.
  struct FailingTimes {
    Stretches outages{{-kLongestSeconds, kLongestSeconds}};
    Stretches failing = outages;
    std::map<std::string, Stretches> by_step;
  };
  std::optional<FailingTimes> failing_times_ = FailingTimes();
  Stretches nobody_at_work_{{-kLongestSeconds, kLongestSeconds}};
  // In seconds from `total_.started_at`.
  double last_start_ = 0;
  double first_end_ = HUGE_VAL;
  double last_end_ = 0;
};

}  // namespace hello::stats
