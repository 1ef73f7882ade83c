#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace hello::load {

/// One of several that share a job by taking its items in turn: a process among processes, or a thread among
/// threads.
struct Shard {
  std::uint32_t rank = 0;
  std::uint32_t count = 1;
  /// If not 0, the turns start again from the first shard after this many items. Set by `with_connections`.
  std::uint64_t cycle = 0;

  /// The same shard in a job of so many connections, at least one for each shard. A shard that has more of
  /// them takes more of the items, so that every connection has the same work, as it does in one process.
  Shard with_connections(std::uint64_t connections) const {
    return {rank, count, connections % count == 0 ? 0 : connections};
  }

  /// How many of `total` items fall to it.
  std::uint64_t share_of(std::uint64_t total) const {
    return cycle == 0 ? turns_in(total) : total / cycle * turns_in(cycle) + turns_in(total % cycle);
  }

  /// How many of `total` items fall to the shards of lower rank.
  std::uint64_t share_before(std::uint64_t total) const {
    return cycle == 0 ? earlier_turns_in(total)
                      : total / cycle * earlier_turns_in(cycle) + earlier_turns_in(total % cycle);
  }

  /// The job-wide position of its `index`th item. The `share_of` that position is `index` again.
  std::uint64_t position(std::uint64_t index) const {
    if (cycle == 0) return index * count + rank;
    const std::uint64_t turns = turns_in(cycle);
    return index / turns * cycle + index % turns * count + rank;
  }

 private:
  std::uint64_t turns_in(std::uint64_t items) const { return items / count + (rank < items % count ? 1 : 0); }
  std::uint64_t earlier_turns_in(std::uint64_t items) const {
    return items / count * rank + std::min<std::uint64_t>(rank, items % count);
  }
};

/// Reads `R/W`, or for `auto` the launcher's variables. `environment` answers null for one that is not set.
/// Throws a UsageError.
Shard parse_shard(std::string_view text, const std::function<const char*(const char*)>& environment);

/// With this process's environment.
Shard parse_own_shard(std::string_view text);

}  // namespace hello::load
