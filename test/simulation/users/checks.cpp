#include "checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace hello::simulation::users {
namespace {

Truth find_truth(const Case& seen, Findings& findings) {
  Truth truth{.steps = std::vector<Requests>(seen.crowd.steps.size())};
  std::vector<std::vector<Fate>> fates;
  for (const Visit& visit : seen.evidence.visits) {
    fates.push_back(fates_of(seen, visit, findings));
    add_requests(seen, visit, fates.back(), truth);
    add_rounds(seen, visit, fates.back(), truth, findings);
  }
  add_pace(seen, truth, findings);
  add_population(seen, fates, truth);
  return truth;
}

auto timetable_of(const Trial& trial, std::size_t group) {
  std::vector<std::tuple<std::uint64_t, Duration, Duration, Duration>> timetable;
  for (const Visit& visit : trial.groups[group].visits) {
    for (const Turn& turn : visit.turns) {
      timetable.emplace_back(visit.index, turn.due - trial.start, turn.sent - trial.start,
                             std::min(turn.read_at, trial.start + 1h) - trial.start);
    }
  }
  std::ranges::sort(timetable);
  return timetable;
}

bool is_twin(const Trial& unsplit, const Trial& trial, std::size_t group) {
  const auto stuck_users = [&](const Trial& each) {
    return each.groups[group].result.users.value_or(stats::Users()).stuck_in_setup;
  };
  // A shard tells a slow setup from a stuck one by its own users alone.
  if (trial.job.shards > 1 && stuck_users(unsplit) != stuck_users(trial)) return false;
  return timetable_of(unsplit, group) == timetable_of(trial, group);
}

/// Only a closed loop on fixed connections sends the very same requests however it is split.
std::optional<Trial> play_unsplit(Job job) {
  if (job.threads * job.shards == 1 || job.count || job.crowds.front().pace != Pace::kConnections)
    return std::nullopt;
  job.threads = job.shards = 1;
  return play(job);
}

}  // namespace

std::string check(const Job& job) {
  const Trial trial = play(job);
  const std::optional<Trial> unsplit = play_unsplit(job);
  std::string text;
  for (std::size_t group = 0; group < job.crowds.size(); ++group) {
    const Case seen{trial, trial.job, trial.job.crowds[group], trial.groups[group]};
    const stats::Result& result = seen.evidence.result;
    Findings findings;
    findings.require(result.complete, "the run did not end by itself: " + result.internal_error);
    const Truth truth = find_truth(seen, findings);
    if (findings.empty()) check_figures(seen, truth, findings);
    const bool has_twin = unsplit && is_twin(*unsplit, trial, group);
    if (findings.empty())
      check_verdicts(seen, truth, has_twin ? &unsplit->groups[group].result : nullptr, findings);
    if (!findings.empty()) text += fmt::format("In group {}:\n{}", group, findings.text());
  }
  return text;
}

}  // namespace hello::simulation::users
