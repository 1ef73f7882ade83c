#include "engine/progress/reading.hpp"

#include "results/step_tallies.hpp"

namespace hello::load {

void Reading::copy(const stats::Result& source, const std::vector<stats::Interval>& intervals) {
  counts.requests = source.requests;
  counts.users = source.users;
  counts.rounds = source.rounds;
  counts.figures = source.figures;
  for (const auto& [cause, failures] : source.errors) counts.errors[cause].count = failures.count;

  // One more, since the first may be a StepTable's row without a name.
  for (std::size_t i = 0; i < std::min(source.steps.size(), stats::kMostFullSteps + 1); ++i) {
    if (i == counts.steps.size()) counts.steps.push_back({.name = source.steps[i].name});
    counts.steps[i].requests = source.steps[i].requests;
  }
  for (; intervals_seen < intervals.size(); ++intervals_seen)
    counts.intervals.push_back(intervals[intervals_seen]);
  for (stats::Histogram& latency : step_latencies) latency.clear();
}

void Reading::copy_final(const stats::Result& source) {
  copy(source, source.intervals);
  for (std::size_t i = first_step; i < std::min(source.steps.size(), first_step + kStepsAtOnce); ++i)
    step_latencies[i - first_step].add(source.steps[i].latency);
}

}  // namespace hello::load
