#pragma once

#include "engine/runner.hpp"

namespace hello::load {

/// The settings of a run with one group, in one list.
struct RunShape {
  std::uint64_t connections = 16;
  std::uint32_t in_flight = 1;
  std::uint32_t threads = 1;
  std::optional<std::uint64_t> count;
  std::optional<Duration> duration;
  Duration warmup{};
  bool warm_up_until_steady = false;
  std::optional<RateProfile> rate;
  Arrival arrival = Arrival::kUniform;
  std::uint64_t seed = 1;
  Shard shard;
  std::optional<std::vector<Stage>> residents;
  std::optional<double> user_rate;
  std::vector<std::string> limited_steps;

  RunSettings run() const { return {threads, duration, warmup, warm_up_until_steady}; }
  LoadSettings load() const {
    const Pace pace = rate ? Pace(RequestRate{*rate}) : user_rate ? Pace(UserRate{*user_rate}) : AsAnswered();
    return {connections, in_flight, count, pace, arrival, residents, seed, shard, false, limited_steps};
  }
  Phases phases() const { return {run(), count.has_value()}; }
};

inline stats::Result run_in(const RunEnvironment& environment, const RunShape& shape,
                            const http::Target& target, const Workload& workload) {
  const LoadSettings load = shape.load();
  const Group group{load, target, workload};
  return run_in(environment, shape.run(), {&group, 1}).front();
}

}  // namespace hello::load
