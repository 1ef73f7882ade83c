#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <queue>

#include "engine/pace/pacer.hpp"

namespace hello::load {

/// In an open loop each thread has a share of the schedule. A thread that is stranded, which means that it
/// has no open connection, leaves its due requests here, and any thread with room sends them. So a server
/// that serves only some connections gets the same load from any number of threads.
///
/// All threads may call it.
class Handover {
 public:
  /// `wake_threads` has every thread look here again.
  explicit Handover(std::function<void()> wake_threads) : wake_threads_(std::move(wake_threads)) {}

  /// When the oldest request was due. kNever if there is none.
  TimePoint oldest() const { return oldest_.load(std::memory_order_relaxed); }
  /// Whether requests are here or may yet come. Until then a thread that has sent its own share stays.
  bool is_in_use() const { return stranded_threads_ > 0 || oldest_.load() != kNever; }

  /// A thread has become stranded, or is so no longer.
  void count_stranded(bool stranded);
  /// Takes the requests that are due from `pacer`, as far as there is room.
  void give(Pacer& pacer, TimePoint now);
  /// The oldest request, if it was due by `due_by`.
  std::optional<DueRequest> take(TimePoint due_by);

 private:
  struct IsLater {
    bool operator()(const DueRequest& a, const DueRequest& b) const { return a.due > b.due; }
  };

  std::function<void()> wake_threads_;
  std::atomic<TimePoint> oldest_ = kNever;
  std::atomic<std::uint32_t> stranded_threads_ = 0;
  std::mutex mutex_;
  std::priority_queue<DueRequest, std::vector<DueRequest>, IsLater> requests_;
};

}  // namespace hello::load
