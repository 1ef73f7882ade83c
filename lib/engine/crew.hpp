#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "engine/progress/progress_meter.hpp"
#include "engine/worker.hpp"

namespace hello::load {

/// A run's threads, and on each of them a worker for every group that has connections enough to go there.
class Crew {
 public:
  /// One group's workers.
  struct Team {
    Team(const RunSettings& run, const Group& planned, const Phases& of_run,
         std::function<void()> wake_runner);

    const Group group;
    Phases phases;  ///< The runner keeps them up to date.
    GroupContext context;
    std::vector<std::unique_ptr<Worker>> workers;
    std::optional<ProgressMeter> progress;
  };

  /// The threads start connecting at once.
  Crew(const RunSettings& run, std::span<const Group> groups, const Phases& phases,
       const net::LoopFactory& make_loop, const std::function<void()>& wake_runner,
       const RequestSampler::Setting& sampling);
  /// Ends the threads wherever they are.
  ~Crew();

  static std::uint32_t threads_of(const RunSettings& run, const LoadSettings& group);

  std::deque<Team>& teams() { return teams_; }
  const std::vector<Worker*>& workers() const { return workers_; }

  /// Adds up a worker's status, over all of them.
  template <typename Read>
  std::uint64_t sum(Read read) const {
    std::uint64_t total = 0;
    for (const Worker* worker : workers_) total += std::invoke(read, *worker);
    return total;
  }
  template <typename Read>
  bool all(Read read) const {
    return sum(read) == workers_.size();
  }

  /// Waits for the threads to end.
  std::vector<Worker::Report> finish(Team& team);

 private:
  struct Thread {
    std::unique_ptr<net::EventLoop> loop;
    std::vector<Worker*> workers;
  };

  std::deque<Thread> threads_;
  std::deque<Team> teams_;
  std::vector<Worker*> workers_;
};

}  // namespace hello::load
