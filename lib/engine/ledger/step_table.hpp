#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "results/result.hpp"

namespace hello::load {

class Workload;

/// The steps of a run that names them as it goes, or that has too many to give each its own histograms. All
/// threads of the run share it.
///
/// The steps that a threshold names, and the first `stats::kMostFullSteps`, get a row in each recorder. Every
/// other step has only a tally, which is kept here once for all threads.
class StepTable {
 public:
  static constexpr std::size_t kMostSteps = 1'000'000;

  /// The row of the requests that have none of their own. It is left out of the result.
  static constexpr std::size_t kNoRow = 0;

  /// Any thread may add to it.
  class Tally {
   public:
    void count(bool is_valid) { (is_valid ? valid_ : not_valid_).fetch_add(1, std::memory_order_relaxed); }
    /// As in a step's histograms, the mean leaves out a request that failed before its timeout.
    void add_latency(Duration latency, bool counts_for_mean);
    stats::StepTally read(std::string name) const;

   private:
    std::atomic<std::uint64_t> valid_ = 0;
    std::atomic<std::uint64_t> not_valid_ = 0;
    std::atomic<std::uint64_t> samples_ = 0;
    std::atomic<std::int64_t> sum_ns_ = 0;
    std::atomic<std::int64_t> longest_ns_ = -1;
  };

  struct Entry {
    std::string name;
    std::size_t row = kNoRow;
    Tally tally;  ///< Used only if there is no row.
  };

  /// One thread's access. It takes the table's lock only for a name that the thread has not yet seen.
  class Finder {
   public:
    explicit Finder(StepTable& table) : table_(table) {}

    /// The step that an `Operation` gives, or null if it gives none. Throws past `kMostSteps`.
    Entry* find(std::size_t index, std::string_view name);
    std::string row_name(std::size_t row) const;

   private:
    StepTable& table_;
    std::unordered_map<std::string_view, Entry*> seen_;
  };

  /// Null if the workload's steps need no table. `limited` are the steps that thresholds name.
  static std::unique_ptr<StepTable> make(const Workload& workload, const std::vector<std::string>& limited);

  /// Once all threads have stopped: removes the unused rows from their sum, and adds the tallies.
  void finish(stats::Result& result) const;

 private:
  Entry& add(std::string name, bool has_row);
  Entry& find_or_add(std::string_view name);

  bool is_listed_ = false;  ///< The workload listed its steps, so nothing below changes during the run.
  std::vector<std::string> limited_;
  std::mutex mutex_;
  std::deque<Entry> entries_;
  std::unordered_map<std::string_view, Entry*> by_name_;
  std::vector<std::string> row_names_{""};
  std::size_t name_bytes_ = 0;
};

}  // namespace hello::load
