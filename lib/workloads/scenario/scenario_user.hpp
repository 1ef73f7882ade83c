#pragma once

#include <atomic>

#include "workloads/http/request.hpp"
#include "workloads/scenario/rendered_step.hpp"

namespace hello::load::scenario {

/// What all the users of a process share.
struct SharedScenario {
  SharedScenario(Scenario read, const LoadSettings& settings);

  const Scenario scenario;
  const std::uint64_t seed;
  const Shard shard;
  std::vector<RenderedStep> fixed;         ///< By step. Rendered only for those that are fixed.
  std::vector<std::uint64_t> weight_sums;  ///< Of a round's steps.
  std::vector<std::string> out_of_rows;    ///< By source: the reason that a user gives for being done.

  /// By source: how many rows this process has taken in order. Shards take the rows in turn.
  mutable std::vector<std::atomic<std::uint64_t>> rows_taken;

  /// Each run of a search numbers its requests from 0, so a counter goes on from where the last one ended.
  mutable std::uint64_t counter_start = 0;
  mutable std::atomic<std::uint64_t> counter_end = 0;  ///< Above all that the users who have left drew.
};

/// A user that runs `setup` until it succeeds, and then round after round. The references outlive it.
std::unique_ptr<User> make_scenario_user(const RequestBasis& basis, const SharedScenario& shared,
                                         std::uint64_t index);

}  // namespace hello::load::scenario
