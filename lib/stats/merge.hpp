#pragma once

#include <string>
#include <vector>

#include "stats/result.hpp"

namespace hello::stats {

/// Puts the shards of one job together, as one run over all their samples. Its window reaches from the first
/// shard's start to the last one's end, so shards that did not run at the same time cannot inflate the rate.
class ShardMerger {
 public:
  /// `source` names where it came from. Throws a UsageError if it is no shard, is repeated, or has other
  /// settings than the rest.
  void add(Result shard, const std::string& source);

  /// Throws a UsageError that lists any missing shards.
  Result merged() const;

 private:
  struct Entry {
    Result result;
    std::string source;
  };

  void check_none_missing() const;

  std::map<std::uint32_t, Entry> shards_;  ///< By rank.
};

}  // namespace hello::stats
