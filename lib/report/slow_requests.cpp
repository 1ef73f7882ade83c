// Single requests in a report. The declarations are in run_parts.hpp.
#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "judge/diagnosis/diagnosis.hpp"
#include "report/run_parts.hpp"
#include "report/wording.hpp"

namespace hello::report {
namespace {

constexpr std::size_t kMostBlamed = 3;

std::string outcome_text(const stats::RequestSample& sample) {
  if (sample.status == 0) return sample.outcome;
  const bool says_it_all = sample.outcome == "valid" || sample.outcome == "status";
  return fmt::format("status {}{}", sample.status, says_it_all ? "" : ", " + sample.outcome);
}

/// The stages that took more than a twentieth of the request's time.
std::string timings_text(const stats::RequestSample& sample) {
  std::vector<std::string> parts;
  constexpr const char* kNames[] = {"queued", "connect", "TLS", "first byte", "transfer"};
  const stats::SampleStages stages = sample.stages();
  for (std::size_t i = 0; i < stages.size(); ++i) {
    if (stages[i] > sample.saved_time() / 20)
      parts.push_back(fmt::format("{} {}", kNames[i], format_duration(stages[i])));
  }
  return joined(std::move(parts));
}

}  // namespace

stats::Slowest requests_to_blame(const stats::Result& result, const stats::Verdict& verdict) {
  const auto missed = std::ranges::find_if(verdict.checks, stats::misses_time);
  if (missed == verdict.checks.end()) return {};
  stats::Slowest slowest = missed->step_index ? result.steps[*missed->step_index].slowest : result.slowest;
  slowest.resize(std::min(slowest.size(), kMostBlamed));
  return slowest;
}

std::string sample_text(const stats::RequestSample& sample) {
  const std::string what = joined({fmt::format("at {} UTC", clock_text(sample.at, 3)), outcome_text(sample),
                                   sample.address.empty() ? "" : "from " + sample.address,
                                   sample.id.empty() ? "" : "id " + sample.id});
  return joined({what, timings_text(sample)}, "; ");
}

Table slowest_table(const stats::Slowest& slowest) {
  Table table{{"Time", "At (UTC)", "Group", "Step", "URL", "Outcome", "Spent on", "Address", "Id"}};
  for (const stats::RequestSample& each : slowest) {
    table.push_back({format_duration(each.saved_time()), clock_text(each.at, 3), each.group, each.step,
                     each.url, outcome_text(each), timings_text(each), each.address, each.id});
  }
  drop_empty_columns(table);
  return table;
}

}  // namespace hello::report
