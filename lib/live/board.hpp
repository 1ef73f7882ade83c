#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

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
};

struct Snapshot {
  Subject subject;
  stats::Progress progress;
};

/// Holds a run's newest figures for the threads that show them, so that a slow terminal or scraper never
/// holds the run up.
class Board {
 public:
  void post(Snapshot snapshot) {
    auto newest = std::make_shared<const Snapshot>(std::move(snapshot));
    const std::lock_guard lock(mutex_);
    newest_.swap(newest);
  }

  /// Never null.
  std::shared_ptr<const Snapshot> newest() const {
    const std::lock_guard lock(mutex_);
    return newest_;
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const Snapshot> newest_ = std::make_shared<const Snapshot>();
};

}  // namespace hello::live
