// The charts of one run over time, and against its load.

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "base/units.hpp"
#include "judge/ramp.hpp"
#include "report/run_parts.hpp"
#include "report/wording.hpp"
#include "results/percentiles.hpp"

namespace hello::report {
namespace {

using stats::Interval;
using stats::Result;
using Intervals = std::vector<Interval>;
using Limits = std::vector<const stats::Threshold*>;

constexpr std::size_t kMostPointsInTime = 400;

bool is_drain(const Interval& interval) {
  return interval.phase == Interval::Phase::kDrain;
}

/// Requests that failed just after the window move into its last second. As a point of their own, they would
/// look like a recovery or a spike. In merged shards, those that failed after one shard's window move into
/// the second that holds them.
Intervals with_stragglers_in_window(const Result& result) {
  Intervals intervals;
  for (const Interval& each : result.intervals) {
    if (!is_drain(each) || each.start + each.seconds >= result.seconds + 0.5) {
      intervals.push_back(each);
      continue;
    }
    const auto holder = std::find_if(intervals.rbegin(), intervals.rend(), [&](const Interval& earlier) {
      return !is_drain(earlier) && earlier.start <= each.start;
    });
    if (holder == intervals.rend()) continue;
    holder->failed += each.failed;
    for (const auto& [cause, count] : each.errors) holder->errors[cause] += count;
  }
  return intervals;
}

/// The run's intervals, with neighbouring seconds joined if it is long. A sliver at the end of a phase joins
/// the second before it, since its rate alone would be mostly chance.
Intervals joined_intervals(const Result& result) {
  const double length = std::ceil(static_cast<double>(result.intervals.size()) / kMostPointsInTime);
  Intervals joined;
  for (Interval interval : with_stragglers_in_window(result)) {
    if (interval.seconds < 1e-9 && interval.failed == 0) continue;
    const bool extends = !joined.empty() && joined.back().phase == interval.phase &&
                         (joined.back().seconds < length - 0.5 || interval.seconds < 0.5);
    if (extends) {
      // Shards' intervals overlap outside the window, so their lengths do not add up.
      interval.seconds =
          std::max(joined.back().seconds, interval.start + interval.seconds - joined.back().start);
      interval.start = joined.back().start;
    }
    stats::add_interval(joined, interval);
  }
  return joined;
}

double middle_of(const Interval& interval) {
  return interval.start + interval.seconds / 2;
}

Chart over_time(const Intervals& intervals, std::string title, std::vector<Series> series) {
  const double start = std::min(0.0, intervals.front().start);
  return {.title = std::move(title),
          .x = range_axis("time (s)", start, intervals.back().start + intervals.back().seconds),
          .series = std::move(series),
          .warmup_until = start < 0 ? std::optional(0.0) : std::nullopt};
}

Series rate_series(std::string name, const Intervals& intervals, const auto& count) {
  Series series{std::move(name)};
  for (const Interval& each : intervals)
    series.points.push_back(
        point(middle_of(each), static_cast<double>(std::invoke(count, each)) / each.seconds));
  return series;
}

Chart rate_chart(const Intervals& intervals, std::string title, std::string unit,
                 std::vector<Series> series) {
  Chart chart = over_time(intervals, std::move(title), std::move(series));
  chart.y = value_axis(std::move(unit), y_values(chart.series), false);
  return chart;
}

bool has_failures(const Intervals& intervals) {
  return std::ranges::any_of(intervals, [](const Interval& each) { return each.failed != 0; });
}

/// The commonest causes, as many as leave one series for the rest.
std::vector<std::string> main_causes(const Intervals& intervals) {
  std::map<std::string, std::uint64_t> totals;
  for (const Interval& each : intervals) {
    for (const auto& [cause, count] : each.errors) totals[cause] += count;
  }
  std::vector<std::string> causes;
  causes.reserve(totals.size());
  for (const auto& [cause, count] : totals) causes.push_back(cause);
  std::ranges::stable_sort(causes, std::greater(), [&](const std::string& cause) { return totals[cause]; });
  causes.resize(std::min(causes.size(), kMostSeries - 1));
  return causes;
}

/// It goes on after the window if requests failed there, as those that time out often do.
Chart failure_chart(Intervals intervals, double window_seconds) {
  while (is_drain(intervals.back()) && intervals.back().failed == 0) intervals.pop_back();
  std::erase_if(intervals, [](const Interval& each) { return each.seconds < 1e-9; });
  std::vector<Series> series;
  for (std::string& cause : main_causes(intervals)) series.push_back({std::move(cause)});
  for (Interval& each : intervals) {
    for (Series& cause : series) {
      const std::uint64_t count = each.errors[cause.name];
      cause.points.push_back(point(middle_of(each), static_cast<double>(count) / each.seconds));
      each.failed -= std::min(each.failed, count);
    }
  }
  if (has_failures(intervals))
    series.push_back(rate_series(series.empty() ? "any cause" : "other", intervals, &Interval::failed));
  Chart chart = rate_chart(intervals, "Failures over time", "failures/s", std::move(series));
  if (!intervals.empty() && is_drain(intervals.back())) chart.drain_from = window_seconds;
  return chart;
}

/// The limits on the run, or on one of its steps, that are of a kind.
Limits limits_on(const stats::Verdict& verdict, std::string_view step,
                 bool (*is_of_kind)(const stats::Metric&)) {
  Limits limits;
  for (const stats::Check& check : verdict.checks) {
    if (check.threshold.step == step && is_of_kind(check.threshold.metric))
      limits.push_back(&check.threshold);
  }
  return limits;
}

bool is_latency_percentile(const stats::Metric& metric) {
  return metric.role == stats::Metric::Role::kLatency && metric.rank;
}

void draw_limits(Chart& chart, const Limits& limits) {
  for (const stats::Threshold* each : limits) {
    const std::string name =
        fmt::format("limit of {}", each->metric.name == "request_rate" ? "the rate" : each->metric.name);
    chart.series.push_back({name, {point(chart.x.low, each->limit), point(chart.x.high, each->limit)}, true});
  }
}

/// The median, the tail, and whichever percentiles have a limit.
class LatencyLines {
 public:
  explicit LatencyLines(Limits limits) : limits_(std::move(limits)) {
    for (const stats::Threshold* limit : limits_) percents_.insert(*limit->metric.rank);
    if (percents_.size() == 2) percents_.insert(99);
    for (const double percent : percents_)
      series_.push_back({percent == 100 ? "max" : fmt::format("p{}", percent)});
  }

  void add(double x, const auto& histogram) {
    for (std::size_t i = 0; const double percent : percents_)
      series_[i++].points.push_back(point(x, stats::to_milliseconds(histogram.percentile(percent))));
  }

  Chart draw(Chart chart) && {
    chart.series = std::move(series_);
    draw_limits(chart, limits_);
    chart.y = value_axis("latency (ms)", y_values(chart.series));
    return chart;
  }

 private:
  Limits limits_;
  std::set<double> percents_{50, 100};
  std::vector<Series> series_;
};

Chart latency_chart(const Intervals& intervals, const stats::Verdict& verdict) {
  LatencyLines lines(limits_on(verdict, "", is_latency_percentile));
  for (const Interval& each : intervals) lines.add(middle_of(each), each.latency.unpack());
  return std::move(lines).draw(over_time(intervals, "Latency over time", {}));
}

Chart request_chart(const Intervals& intervals, const stats::Verdict& verdict) {
  Chart chart =
      over_time(intervals, "Request rate over time", {rate_series("valid", intervals, &Interval::valid)});
  if (has_failures(intervals)) chart.series.push_back(rate_series("not valid", intervals, &Interval::failed));
  if (std::ranges::any_of(intervals, &Interval::asked))
    chart.series.push_back(rate_series("asked", intervals, &Interval::asked));
  draw_limits(chart, limits_on(verdict, "",
                               [](const stats::Metric& metric) { return metric.name == "request_rate"; }));
  chart.y = value_axis("requests/s", y_values(chart.series), false);
  return chart;
}

/// Adds a chart of one of the intervals' readings, unless none has it above zero.
void add_reading_chart(std::vector<Chart>& charts, const Intervals& intervals, std::string title,
                       std::string unit, std::optional<double> Interval::* reading, double scale) {
  if (std::ranges::none_of(intervals, [&](const Interval& each) { return each.*reading > 0; })) return;
  Series series;
  for (const Interval& each : intervals)
    series.points.push_back(
        point(middle_of(each), each.*reading ? std::optional(*(each.*reading) * scale) : std::nullopt));
  charts.push_back(rate_chart(intervals, std::move(title), std::move(unit), {series}));
}

void add_clock(Chart& chart, WallTime start) {
  chart.x.label = fmt::format("time (s) from {} UTC", clock_text(start));
  chart.hover_label = [start](double seconds) {
    return fmt::format("{}, at {:.0f} s", clock_text(start + from_seconds(seconds)), std::floor(seconds));
  };
}

}  // namespace

std::vector<Chart> time_charts(const Result& result, const stats::Verdict& verdict) {
  const Intervals all = joined_intervals(result);
  Intervals intervals = all;
  std::erase_if(intervals, [](const Interval& each) { return is_drain(each) || each.seconds < 1e-9; });
  if (intervals.empty()) return {};
  std::vector<Chart> charts;
  // Streams that last for the whole run have no request rate to show.
  if (!result.has_open_streams() || result.traffic.valid_responses + result.requests.not_valid() != 0)
    charts.push_back(request_chart(intervals, verdict));
  for (const stats::Figure& figure : result.figures) {
    if (!figure.is_by_second) continue;
    const auto count = [&](const Interval& each) { return each.count_of(figure); };
    charts.push_back(rate_chart(intervals, figure.label + " over time", figure.name + "/s",
                                {rate_series(figure.unit, intervals, count)}));
  }
  if (std::ranges::any_of(intervals, [](const Interval& each) { return each.latency.totals().count != 0; }))
    charts.push_back(latency_chart(intervals, verdict));
  if (has_failures(all)) charts.push_back(failure_chart(all, result.seconds));
  if (std::ranges::any_of(intervals, &Interval::user_seconds)) {
    charts.push_back(rate_chart(intervals, "Users over time", "users",
                                {rate_series("", intervals, &Interval::user_seconds)}));
  }
  if (result.group.empty()) {
    add_reading_chart(charts, intervals, "The server's CPU", "% of one core", &Interval::server_cores, 100);
    add_reading_chart(charts, intervals, "The server's memory", "MiB", &Interval::server_memory_bytes,
                      1.0 / kMiB);
    add_reading_chart(charts, intervals, "TCP retransmissions of the generator's machine", "segments/s",
                      &Interval::retransmission_rate, 1);
  }
  for (Chart& chart : charts) add_clock(chart, result.started_at);
  return charts;
}

std::vector<Chart> load_charts(const Result& result, const stats::Verdict& verdict) {
  const std::optional<stats::Ramp> ramp = find_ramp(result);
  if (!ramp) return {};
  const std::string unit = ramp->is_of_users ? "users" : "requests/s asked";
  Chart rate{.title = "Rate against load",
             .x = range_axis(unit, 0, ramp->seconds.back().load),
             .series = {{"valid"}},
             .hover_label = [unit](double load) { return stats::format_figure(load) + " " + unit; }};
  if (ramp->knee) rate.mark = {ramp->seconds[*ramp->knee].load, "the rate stopped following"};
  Chart latency = rate;
  latency.title = "Latency against load";
  LatencyLines lines(limits_on(verdict, "", is_latency_percentile));
  for (std::size_t i = 0; i < ramp->seconds.size(); i += 1 + ramp->seconds.size() / kMostPointsInTime) {
    const stats::Ramp::Second& second = ramp->seconds[i];
    lines.add(second.load, second.interval->latency.unpack());
    rate.series.front().points.push_back(point(second.load, second.rate));
  }
  rate.y = value_axis("requests/s", y_values(rate.series), false);
  return {std::move(lines).draw(std::move(latency)), rate};
}

std::optional<Chart> step_chart(const Result& result, const stats::Step& step,
                                const stats::Verdict& verdict) {
  if (step.timeline.count() == 0 || result.seconds < 1e-9) return std::nullopt;
  const auto length = static_cast<double>(step.timeline.slice_seconds());
  const std::vector<stats::CoarseHistogram>& slices = step.timeline.slices();
  // The last point also takes a sliver at the end of the window, and the requests that ended after it.
  const auto last = static_cast<std::size_t>(std::max(0.0, std::round(result.seconds / length) - 1));
  Chart chart{.title = step.name, .x = range_axis("time (s)", 0, result.seconds)};
  add_clock(chart, result.started_at);
  LatencyLines lines(limits_on(verdict, step.name, is_latency_percentile));
  stats::CoarseHistogram rest;
  for (std::size_t i = 0; i < slices.size(); ++i) {
    if (i < last) {
      lines.add((static_cast<double>(i) + 0.5) * length, slices[i]);
    } else {
      rest.add(slices[i]);
    }
  }
  lines.add((static_cast<double>(last) * length + result.seconds) / 2, rest);
  return std::move(lines).draw(std::move(chart));
}

}  // namespace hello::report
