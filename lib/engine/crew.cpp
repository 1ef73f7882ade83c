#include "engine/crew.hpp"

#include <algorithm>

namespace hello::load {

Crew::Team::Team(const RunSettings& run, const Group& planned, const Phases& of_run,
                 std::function<void()> wake_runner)
    : group(planned),
      phases(of_run.of_group(planned.settings)),
      context{run,
              group.settings,
              group.workload,
              RequestNumbers(group.settings.own_connections() * group.settings.in_flight),
              std::move(wake_runner),
              [this] {
                for (const auto& worker : workers) worker->wake();
              }} {
  for (const http::ClientSettings& channel : group.workload.traits.other_channels)
    context.other_channels.emplace_back(channel);
}

std::uint32_t Crew::threads_of(const RunSettings& run, const LoadSettings& group) {
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(run.threads, group.own_connections()));
}

Crew::Crew(const RunSettings& run, std::span<const Group> groups, const Phases& phases,
           const net::LoopFactory& make_loop, const std::function<void()>& wake_runner,
           const RequestSampler::Setting& sampling) {
  for (const Group& group : groups) {
    Team& team = teams_.emplace_back(run, group, phases, wake_runner);
    team.context.sampling = sampling;
    team.context.sampling.group = group.settings.group;
    const std::uint32_t count = threads_of(run, group.settings);
    for (std::uint32_t rank = 0; rank < count; ++rank) {
      Thread& thread = rank < threads_.size() ? threads_[rank] : threads_.emplace_back(Thread{make_loop()});
      const auto stop_if_last = [&thread] {
        if (std::ranges::all_of(thread.workers, &Worker::done)) thread.loop->stop();
      };
      team.workers.push_back(std::make_unique<Worker>(team.context, *thread.loop, team.phases,
                                                      group.workload.target_of_thread(rank, group.target),
                                                      Shard{rank, count}, stop_if_last));
      thread.workers.push_back(team.workers.back().get());
      workers_.push_back(thread.workers.back());
    }
  }
  for (Thread& thread : threads_) {
    thread.loop->run_in_background([&thread](const std::exception& error) {
      for (Worker* worker : thread.workers) worker->abandon(error);
    });
  }
}

Crew::~Crew() {
  // Workers wake each other, so none may be destroyed while another runs.
  for (const Thread& thread : threads_) {
    thread.loop->stop();
    thread.loop->join();
  }
}

std::vector<Worker::Report> Crew::finish(Team& team) {
  for (const Thread& thread : threads_) thread.loop->join();
  std::vector<Worker::Report> reports;
  reports.reserve(team.workers.size());
  for (const auto& worker : team.workers) reports.push_back(worker->take_report());
  return reports;
}

}  // namespace hello::load
