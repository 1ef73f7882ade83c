#include "load/assembly.hpp"

#include <fmt/format.h>

#include "base/process.hpp"
#include "base/units.hpp"

namespace hello::load {
namespace {

using Reports = std::vector<Worker::Report>;

constexpr Duration kNotablyLate = std::chrono::milliseconds(100);

bool any_has(const Reports& reports, bool Worker::Report::*flag) {
  return std::any_of(reports.begin(), reports.end(),
                     [&](const Worker::Report& report) { return report.*flag; });
}

TimePoint end_of_window(const RunSettings& settings, const Timeline& timeline, const Reports& reports) {
  TimePoint last_end = timeline.window_start;
  std::optional<TimePoint> last_answer;
  bool count_reached = true;
  for (const Worker::Report& report : reports) {
    last_end = std::max(last_end, report.ended);
    last_answer = std::max(last_answer, report.last_answer);
    count_reached = count_reached && report.count_reached;
  }
  if (timeline.interrupted)
    return std::min(timeline.window_end, std::max(timeline.window_start, *timeline.interrupted));
  if (!count_reached) return timeline.window_end == kNever ? last_end : timeline.window_end;
  TimePoint end = last_answer.value_or(last_end);
  if (settings.rate && settings.arrival == Arrival::kUniform) {
    // N evenly spaced requests take N gaps, not N - 1: otherwise 10 at 10 a second would read as 11.1.
    const double slots = settings.rate->time_of(static_cast<double>(*settings.count));
    if (std::isfinite(slots)) end = std::max(end, timeline.window_start + from_seconds(slots));
  }
  return std::min(end, timeline.window_end);
}

void add_warnings(stats::Result& result, const Timeline& timeline, const Reports& reports) {
  const auto warn = [&](const char* code, const std::string& message) {
    result.warnings.push_back({code, message});
  };
  std::uint64_t warmup_failures = 0;
  std::string open_failure;
  for (const Worker::Report& report : reports) {
    warmup_failures += report.warmup_failures;
    if (open_failure.empty() && report.first_open_failure) open_failure = report.first_open_failure->detail;
  }
  if (any_has(reports, &Worker::Report::out_of_ports)) {
    warn("ports_exhausted",
         "This machine ran out of local ports, which is no fault of the server's. Use fewer connections, "
         "keep them alive, or add addresses with --source_address.");
  }
  if (any_has(reports, &Worker::Report::out_of_descriptors)) {
    warn("descriptors_exhausted",
         "The generator ran out of file descriptors. Raise 'ulimit -n', or use fewer connections.");
  }
  if (result.connections.failed > 0) {
    warn("connect_failures", fmt::format("{} of the attempts to connect failed, the first with: {}.",
                                         format_count(result.connections.failed), open_failure));
  }
  if (any_has(reports, &Worker::Report::gave_up))
    warn("gave_up", "The server stayed unreachable, so the rest of the requests were not sent.");
  if (warmup_failures > 0) {
    warn("warmup_failures", fmt::format("{} of the warm-up's requests failed, which is not counted here.",
                                        format_count(warmup_failures)));
  }
  if (timeline.start_lateness > kNotablyLate) {
    warn("late_start",
         fmt::format("The run started {} after --start_at. Allow more time to launch and connect.",
                     format_duration(*timeline.start_lateness)));
  }
}

}  // namespace

stats::Result assemble(const RunSettings& settings, const Timeline& timeline, const Reports& reports) {
  stats::Result result;
  for (const Worker::Report& report : reports) stats::add_counts(result, report.result);
  const bool gave_up = any_has(reports, &Worker::Report::gave_up);
  result.complete = !timeline.interrupted && !gave_up;
  result.open_loop = settings.rate.has_value();
  if (gave_up) result.requests.unsent = settings.shard.share_of(*settings.count) - result.requests.started();

  const TimePoint start = std::min(timeline.window_start, timeline.interrupted.value_or(kNever));
  result.started_at = std::chrono::system_clock::now() - (Clock::now() - start);
  if (timeline.warmup_start < start) result.warmup_seconds = to_seconds(start - timeline.warmup_start);
  if (start == timeline.window_start)
    close_window(result, to_seconds(end_of_window(settings, timeline, reports) - start));

  result.generator.peak_memory_bytes = own_usage().peak_resident_bytes;
  for (const Worker::Report& report : reports) {
    result.generator.cpu_seconds += report.cpu_seconds;
    if (result.seconds > 0)
      result.busiest_thread = std::clamp(report.cpu_seconds / result.seconds, result.busiest_thread, 1.0);
  }
  if (settings.shard.count > 1 || timeline.start_lateness) {
    result.shard = {settings.shard.rank, settings.shard.count};
    if (timeline.start_lateness) result.shard->start_late_seconds = to_seconds(*timeline.start_lateness);
  }
  add_warnings(result, timeline, reports);
  return result;
}

}  // namespace hello::load
