#include "results/step_tallies.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace hello::stats {
namespace {

/// The positions of the `count` tallies with the highest `score` above zero, the highest first.
template <typename Score>
std::vector<std::size_t> highest(const std::vector<StepTally>& tallies, std::size_t count,
                                 const Score& score) {
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < tallies.size(); ++i) {
    if (score(tallies[i]) > 0) positions.push_back(i);
  }
  count = std::min(count, positions.size());
  std::ranges::partial_sort(positions, positions.begin() + static_cast<std::ptrdiff_t>(count),
                            [&](std::size_t a, std::size_t b) {
                              return std::pair(score(tallies[b]), a) < std::pair(score(tallies[a]), b);
                            });
  positions.resize(count);
  return positions;
}

}  // namespace

StepTally tally_of(const Step& step) {
  return {.name = step.name,
          .valid = step.requests.valid,
          .not_valid = step.requests.not_valid(),
          .samples = step.latency.count(),
          .mean = step.latency.mean().value_or(Duration()),
          .longest = std::max(step.latency.max(), step.failed_latency.max()).value_or(Duration())};
}

void add_tallies(std::vector<StepTally>& total, const std::vector<StepTally>& part) {
  std::map<std::string, std::size_t> positions;
  for (std::size_t i = 0; i < total.size(); ++i) positions.emplace(total[i].name, i);
  for (const StepTally& added : part) {
    const auto found = positions.find(added.name);
    if (found == positions.end()) {
      total.push_back(added);
      continue;
    }
    StepTally& tally = total[found->second];
    tally.valid += added.valid;
    tally.not_valid += added.not_valid;
    tally.samples += added.samples;
    tally.longest = std::max(tally.longest, added.longest);
    if (added.samples == 0) continue;
    const double weight = static_cast<double>(added.samples) / static_cast<double>(tally.samples);
    tally.mean += std::chrono::round<Duration>((added.mean - tally.mean) * weight);
  }
}

std::vector<std::size_t> slowest_steps(const std::vector<StepTally>& tallies, std::size_t count) {
  return highest(tallies, count, [](const StepTally& tally) { return tally.mean.count(); });
}

std::vector<std::size_t> failing_steps(const std::vector<StepTally>& tallies, std::size_t count) {
  return highest(tallies, count, [](const StepTally& tally) { return tally.not_valid; });
}

void keep_notable(std::vector<StepTally>& tallies) {
  std::set<std::size_t> positions;
  for (const auto choose : {slowest_steps, failing_steps}) {
    for (const std::size_t position : choose(tallies, kMostNotableSteps)) positions.insert(position);
  }
  std::vector<StepTally> kept;
  kept.reserve(positions.size());
  for (const std::size_t position : positions) kept.push_back(std::move(tallies[position]));
  tallies = std::move(kept);
}

void add_tallied_steps(std::optional<TalliedSteps>& total, const std::optional<TalliedSteps>& part) {
  if (!part) return;
  if (!total) {
    total = part;
    return;
  }
  const auto lacks_some = [](const TalliedSteps& steps) {
    return steps.counts_are_partial || steps.notable.size() + steps.never_sent < steps.count;
  };
  total->counts_are_partial = lacks_some(*total) || lacks_some(*part);
  total->never_sent = std::min(total->never_sent, part->never_sent);
  total->not_valid += part->not_valid;
  total->longest = std::max(total->longest, part->longest);
  total->highest_error_rate = std::max(total->highest_error_rate, part->highest_error_rate);
  add_tallies(total->notable, part->notable);
  total->count = std::max({total->count, part->count, std::uint64_t{total->notable.size()}});
  keep_notable(total->notable);
}

}  // namespace hello::stats
