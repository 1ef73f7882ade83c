// The total of a run's groups. The declaration is in result.hpp.
#include <algorithm>
#include <cmath>

#include "results/result.hpp"

namespace hello::stats {

Result total_of_groups(std::vector<Result> groups) {
  Result total{.body_checked = true, .open_loop = true, .has_fixed_steps = false};
  for (const Result& group : groups) {
    const double delay = config_number(group.config, "start_after").value_or(0);
    Result part = group;
    part.steps.clear();
    part.tallied_steps.reset();
    for (Interval& interval : part.intervals) interval.start += std::round(delay);
    for (auto& [cause, failures] : part.errors) failures.first_at += delay;
    add_counts(total, part);

    total.started_at = std::max(total.started_at, group.started_at - from_seconds(delay));
    if (group.seconds > 0) total.seconds = std::max(total.seconds, delay + group.seconds);
    total.warmup_seconds = std::max(total.warmup_seconds, group.warmup_seconds);
    total.complete = total.complete && group.complete;
    total.body_checked = total.body_checked && group.body_checked;
    total.body_decoded = total.body_decoded || group.body_decoded;
    total.open_loop = total.open_loop && group.open_loop;
    total.busiest_thread = std::max(total.busiest_thread, group.busiest_thread);
    total.generator_paused = std::max(total.generator_paused, group.generator_paused);
    total.generator = group.generator;
    total.server = group.server;
  }
  total.groups = std::move(groups);
  return total;
}

}  // namespace hello::stats
