#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "results/progress.hpp"

namespace hello::live {

/// Which run is being watched.
struct Subject {
  std::string url;       ///< With its secrets hidden.
  std::string workload;  ///< Its name, or the name of its file.
  stats::Shard shard;
  unsigned search_run = 0;  ///< Its number in a search for the highest rate, from 1. Otherwise 0.
  // Of all shards together.
  std::optional<double> asked_rate;
  std::optional<double> asked_user_rate;
  std::string group;
};

struct Snapshot {
  Subject subject;
  stats::Progress progress;
};

/// Holds a run's newest figures for the threads that show them, so that a slow terminal or scraper never
/// holds the run up.
class Board {
 public:
  using Snapshots = std::vector<std::shared_ptr<const Snapshot>>;

  void post(Snapshot snapshot, std::size_t group = 0) {
    auto newest = std::make_shared<const Snapshot>(std::move(snapshot));
    const std::lock_guard lock(mutex_);
    if (group >= newest_.size()) newest_.resize(group + 1, newest);
    newest_[group].swap(newest);
  }

  /// One for each group, and at least one.
  Snapshots newest() const {
    const std::lock_guard lock(mutex_);
    return newest_;
  }

 private:
  mutable std::mutex mutex_;
  Snapshots newest_{std::make_shared<const Snapshot>()};
};

}  // namespace hello::live
