#include "report/run_report.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "report/table.hpp"
#include "results/percentiles.hpp"

namespace hello::report {
namespace {

/// Scripts read columns by position, so a new one goes at the end.
constexpr std::pair<std::string_view, double> kPercentileColumns[] = {
    {"p50_ms", 50},    {"p75_ms", 75},      {"p90_ms", 90},  {"p99_ms", 99},
    {"p999_ms", 99.9}, {"p9999_ms", 99.99}, {"max_ms", 100}, {"p95_ms", 95}};

/// The group's part of one of the run's intervals, or an empty one.
stats::Interval part_of(const stats::Result& group, const stats::Interval& whole) {
  const double delay = std::round(stats::config_number(group.config, "start_after").value_or(0));
  const auto found = std::ranges::find_if(group.intervals, [&](const stats::Interval& each) {
    return each.phase == whole.phase && std::abs(each.start + delay - whole.start) < 1e-6;
  });
  return found == group.intervals.end() ? stats::Interval() : *found;
}

}  // namespace

std::string intervals_csv(const stats::Result& result) {
  Table table{{"start", "seconds", "phase", "valid", "failed", "request_rate", "payload_sent_mbps",
               "payload_received_mbps", "min_ms", "mean_ms"}};
  for (const auto& [name, percent] : kPercentileColumns) table[0].emplace_back(name);
  for (const stats::Figure& figure : result.figures) {
    if (figure.is_by_second) table[0].insert(table[0].end(), {figure.name, figure.rate_name});
  }
  for (const stats::Result& group : result.groups) {
    for (const char* column : {".valid", ".failed", ".p50_ms", ".p99_ms"})
      table[0].push_back(group.group + column);
  }
  for (const stats::Interval& interval : result.intervals) {
    const auto per_second = [&](std::uint64_t count, double scale) {
      return interval.seconds < 1e-9 ? "" : csv_number(static_cast<double>(count) * scale / interval.seconds);
    };
    const auto milliseconds = [](std::optional<Duration> time) {
      return csv_number(stats::to_milliseconds(time));
    };
    const stats::Histogram latency = interval.latency.unpack();
    Row& row = table.emplace_back(
        Row{csv_number(interval.start), csv_number(interval.seconds), std::string(phase_name(interval.phase)),
            std::to_string(interval.valid), std::to_string(interval.failed), per_second(interval.valid, 1),
            per_second(interval.payload_sent, 8e-6), per_second(interval.payload_received, 8e-6),
            milliseconds(latency.min()), milliseconds(latency.mean())});
    for (const auto& [name, percent] : kPercentileColumns)
      row.push_back(milliseconds(latency.percentile(percent)));
    for (const stats::Figure& figure : result.figures) {
      const std::uint64_t count = interval.count_of(figure);
      if (figure.is_by_second) row.insert(row.end(), {std::to_string(count), per_second(count, 1)});
    }
    for (const stats::Result& group : result.groups) {
      const stats::Interval part = part_of(group, interval);
      const stats::Histogram times = part.latency.unpack();
      row.insert(row.end(), {std::to_string(part.valid), std::to_string(part.failed),
                             milliseconds(times.percentile(50)), milliseconds(times.percentile(99))});
    }
  }
  return table_csv(table);
}

std::string intervals_hlog(const stats::Result& result) {
  std::string log = fmt::format(
      "#[Histogram log format version 1.3]\n"
      "#[StartTime: {0:.3f} (seconds since epoch), {1}]\n"
      "#[BaseTime: {0:.3f} (seconds since epoch)]\n"
      "\"StartTimestamp\",\"Interval_Length\",\"Interval_Max\",\"Interval_Compressed_Histogram\"\n",
      to_seconds(result.started_at.time_since_epoch()), format_rfc3339(result.started_at));
  for (const stats::Interval& interval : result.intervals) {
    if (interval.phase == stats::Interval::Phase::kWarmup) continue;
    log += fmt::format("{:.3f},{:.3f},{:.3f},{}\n", std::max(0.0, interval.start), interval.seconds,
                       static_cast<double>(interval.latency.totals().max) / 1e6, interval.latency.encode());
  }
  return log;
}

}  // namespace hello::report
