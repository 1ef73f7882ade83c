#pragma once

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

  /// How many of `total` items fall to it.
  std::uint64_t share_of(std::uint64_t total) const { return total / count + (rank < total % count ? 1 : 0); }

  /// The job-wide position of its `index`th item.
  std::uint64_t position(std::uint64_t index) const { return index * count + rank; }
};

/// Reads `R/W`, or for `auto` the launcher's variables. `environment` answers null for one that is not set.
/// Throws a UsageError.
Shard parse_shard(std::string_view text, const std::function<const char*(const char*)>& environment);

}  // namespace hello::load
