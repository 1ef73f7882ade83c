#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "results/progress.hpp"

namespace hello::load {

/// Adds up the seconds that a run's threads have closed, and derives the rates and the latency from them.
class Timeline {
 public:
  explicit Timeline(std::size_t threads) : threads_(threads) {}

  /// Each thread's intervals must come in order.
  void add(std::size_t thread, const stats::Interval& interval);
  /// No later second waits for this thread.
  void end_thread(std::size_t thread) { threads_[thread].has_ended = true; }

  /// Brings `history`, `last_ten_seconds`, `overall` and `latency` up to the last second that all threads
  /// have closed. `window_has_begun` must be set first.
  void update(stats::Progress& progress);

 private:
  /// An interval's phase, and its number in that phase.
  using Place = std::pair<stats::Interval::Phase, std::size_t>;

  struct Thread {
    std::optional<Place> last;
    bool has_ended = false;
  };

  struct Sum {
    double seconds = 0;
    std::uint64_t valid = 0;
    std::uint64_t failed = 0;
    std::map<std::string, std::uint64_t> counts;
    stats::Histogram latency;

    void append(const Sum& later);
    stats::Progress::Rates figures() const;
  };

  bool is_complete(const Place& place) const;
  void take(stats::Interval::Phase phase, Sum second, stats::Progress& progress);

  std::vector<Thread> threads_;
  std::map<Place, Sum> incomplete_;
  std::deque<Sum> recent_;
  Sum warmup_;
  Sum window_;
};

}  // namespace hello::load
