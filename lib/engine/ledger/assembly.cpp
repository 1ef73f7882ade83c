#include "engine/ledger/assembly.hpp"

#include <fmt/format.h>

#include "base/process.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace hello::load {
namespace {

using Reports = std::vector<Worker::Report>;

constexpr Duration kNotablyLate = std::chrono::milliseconds(100);

bool any_has(const Reports& reports, bool Worker::Report::* flag) {
  return std::any_of(reports.begin(), reports.end(),
                     [&](const Worker::Report& report) { return report.*flag; });
}

std::size_t count_ended_by(const Reports& reports, Worker::Ending ending) {
  return std::ranges::count(reports, ending, &Worker::Report::ending);
}

TimePoint last_thread_end(const Reports& reports) {
  return std::ranges::max_element(reports, {}, &Worker::Report::ended)->ended;
}

TimePoint end_of_window(const LoadSettings& settings, const Phases& phases, const Reports& reports) {
  const Span& window = phases.window();
  const TimePoint last_end = std::max(window.start, last_thread_end(reports));
  if (phases.interrupted() || count_ended_by(reports, Worker::Ending::kNothingLeft) < reports.size())
    return window.end == kNever ? last_end : window.end;
  std::optional<TimePoint> last_answer;
  for (const Worker::Report& report : reports)
    last_answer = std::max(last_answer, report.recording.last_answer);
  TimePoint end = last_answer.value_or(last_end);
  if (settings.request_rate() != nullptr && settings.count && settings.arrival == Arrival::kUniform) {
    // N evenly spaced requests take N gaps, not N - 1: otherwise 10 at 10 a second would read as 11.1.
    const double slots = settings.request_rate()->time_of(static_cast<double>(*settings.count));
    if (std::isfinite(slots)) end = std::max(end, window.start + from_seconds(slots));
  }
  return std::min(end, window.end);
}

/// The time inside `window` that every thread which was still at work has in one of its stretches.
stats::Stretches in_all_threads(const Reports& reports,
                                const std::function<std::vector<Span>(const Recorder::Recording&)>& spans,
                                const Span& window) {
  const auto offset = [&](TimePoint time) {
    return to_seconds(std::clamp(time, window.start, window.end) - window.start);
  };
  stats::Stretches common{{0, offset(last_thread_end(reports))}};
  for (const Worker::Report& report : reports) {
    stats::Stretches own;
    for (const Span& span : spans(report.recording)) own.push_back({offset(span.start), offset(span.end)});
    narrow(common, std::move(own), {0, offset(report.ended)});
  }
  return common;
}

/// Adds the time that no single thread can account for.
void account_for_time(stats::Result& result, const Phases& phases, const Span& window,
                      const Reports& reports) {
  // The connections of a thread that ended before the others were idle from then on.
  const TimePoint end = std::max(window.end, std::min(phases.window().end, last_thread_end(reports)));
  const Duration longest_request =
      std::max(result.latency.max(), result.failed_latency.max()).value_or(Duration());
  for (const Worker::Report& report : reports) {
    result.connection_time->idle += static_cast<double>(report.recording.result.connections.asked) *
                                    to_seconds(Span{report.ended, end}.overlap(phases.window()));
    // No request was left to carry these waits. A shorter one says nothing that the requests do not.
    for (const Duration wait : report.unserved_waits) {
      if (wait > longest_request) result.failed_latency.record(wait);
    }
  }
  result.outages = in_all_threads(reports, &Recorder::Recording::outages, window);
  result.failing = in_all_threads(reports, &Recorder::Recording::failing, window);
  result.outage_seconds = total_seconds(*result.outages);
  result.failing_seconds = std::max(*result.outage_seconds, total_seconds(*result.failing));
  for (std::size_t step = 0; step < result.steps.size(); ++step) {
    // A user stops sending a setup step once it has passed, so the time after a failure says nothing.
    if (result.steps[step].in_setup) continue;
    const auto of_step = [step](const Recorder::Recording& part) {
      return step < part.failing_by_step.size() ? part.failing_by_step[step] : std::vector<Span>();
    };
    result.steps[step].failing = in_all_threads(reports, of_step, window);
    result.steps[step].failing_seconds = total_seconds(*result.steps[step].failing);
  }
}

void add_asked_load(stats::Result& result, const LoadSettings& settings) {
  const RateProfile* rate = settings.request_rate();
  if (rate == nullptr) return;
  for (stats::Interval& each : result.intervals) {
    if (each.phase == stats::Interval::Phase::kWarmup) each.asked = rate->opening_rate() * each.seconds;
    if (each.phase == stats::Interval::Phase::kMeasure)
      each.asked = rate->arrivals_by(each.start + each.seconds) - rate->arrivals_by(each.start);
    each.asked /= settings.shard.count;
  }
}

void add_usage(stats::Result& result, const Reports& reports) {
  result.generator.peak_memory_bytes = own_usage().peak_resident_bytes;
  for (const Worker::Report& report : reports) {
    const ThreadMeter::Usage& usage = report.usage;
    result.traffic.socket_sent += usage.bytes_delivered;
    result.traffic.socket_received += usage.bytes_received;
    result.generator.cpu_seconds += usage.cpu_seconds;
    if (result.seconds == 0) continue;
    result.busiest_thread = std::clamp(usage.cpu_seconds / result.seconds, result.busiest_thread, 1.0);
    result.generator_paused =
        std::clamp(to_seconds(usage.paused) / result.seconds, result.generator_paused, 1.0);
    if (!report.times_arrivals) continue;
    const double unobserved =
        to_seconds(std::max(usage.paused, report.recording.unobserved)) / result.seconds;
    result.unobserved = std::clamp(unobserved, result.unobserved.value_or(0), 1.0);
  }
}

void add_warnings(stats::Result& result, const Reports& reports, std::optional<Duration> start_lateness) {
  const auto warn = [&](stats::FindingCode code, const std::string& message) {
    result.findings.emplace_back(code, message);
  };
  std::uint64_t warmup_failures = 0;
  std::string open_failure;
  for (const Worker::Report& report : reports) {
    warmup_failures += report.recording.warmup_failures;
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
  if (count_ended_by(reports, Worker::Ending::kGaveUp) > 0)
    warn("gave_up", "The server stayed unreachable, so the rest of the requests were not sent.");
  if (warmup_failures > 0) {
    warn("warmup_failures", fmt::format("{} of the warm-up's requests failed, which is not counted here.",
                                        format_count(warmup_failures)));
  }
  if (start_lateness > kNotablyLate) {
    warn("late_start",
         fmt::format("The run started {} after --start_at. Allow more time to launch and connect.",
                     format_duration(*start_lateness)));
  }
}

/// Data that ran out has cut the run short, unless it lasted for the whole count.
void note_lack_of_data(stats::Result& result, const LoadSettings& settings, const Reports& reports) {
  if (settings.count && result.requests.started() >= settings.shard.share_of(*settings.count)) return;
  for (const Worker::Report& report : reports) {
    if (report.out_of_data.empty()) continue;
    result.complete = false;
    return result.findings.push_back(
        {"out_of_data", std::string(report.out_of_data), stats::Finding::Effect::kCutsShort});
  }
}

}  // namespace

stats::Result assemble(const LoadSettings& settings, const Phases& phases, const Reports& reports,
                       std::optional<Duration> start_lateness) {
  stats::Result result;
  result.connection_time.emplace();
  for (const Worker::Report& report : reports) {
    const stats::Result& part = report.recording.result;
    stats::add_counts(result, part);
    for (const stats::Finding& finding : part.findings) {
      if (std::ranges::count(result.findings, finding.code, &stats::Finding::code) == 0)
        result.findings.push_back(finding);
    }
    if (result.internal_error.empty()) result.internal_error = printable(part.internal_error);
  }
  const bool gave_up = count_ended_by(reports, Worker::Ending::kGaveUp) > 0;
  result.complete = !phases.interrupted() && !gave_up && result.internal_error.empty();
  result.open_loop = settings.is_scheduled();
  if (gave_up) {
    const std::uint64_t count = settings.shard.share_of(*settings.count);
    result.requests.unsent = count - std::min(count, result.requests.started());
  }

  const Span window{phases.window().start, end_of_window(settings, phases, reports)};
  if (phases.has_warmup()) result.warmup_seconds = to_seconds(window.start - phases.warmup().start);
  close_window(result, to_seconds(window.end - window.start));
  account_for_time(result, phases, window, reports);
  add_asked_load(result, settings);
  add_usage(result, reports);
  if (settings.shard.count > 1 || settings.is_to_be_merged) {
    result.shard = {settings.shard.rank, settings.shard.count};
    if (start_lateness) result.shard->start_late_seconds = to_seconds(*start_lateness);
  } else {
    result.outages = result.failing = std::nullopt;
    for (stats::Step& step : result.steps) step.failing.reset();
  }
  add_warnings(result, reports, start_lateness);
  note_lack_of_data(result, settings, reports);
  return result;
}

}  // namespace hello::load
