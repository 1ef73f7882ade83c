// The charts of one run: over time, and by percentile.

#include <cmath>
#include <functional>

#include "base/text.hpp"
#include "report/run_parts.hpp"
#include "results/percentiles.hpp"

namespace hello::report {
namespace {

using stats::Interval;
using stats::Result;
using Intervals = std::vector<Interval>;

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

Chart request_chart(const Intervals& intervals) {
  std::vector<Series> series{rate_series("valid", intervals, &Interval::valid)};
  if (has_failures(intervals)) series.push_back(rate_series("not valid", intervals, &Interval::failed));
  return rate_chart(intervals, "Request rate over time", "requests/s", std::move(series));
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

std::vector<Series> latency_series() {
  return {{"p50"}, {"p99"}, {"max"}};
}

void add_latencies(std::vector<Series>& series, double time, const auto& histogram) {
  constexpr double kPercents[] = {50, 99, 100};
  for (std::size_t i = 0; i < series.size(); ++i)
    series[i].points.push_back(point(time, stats::to_milliseconds(histogram.percentile(kPercents[i]))));
}

Chart latency_chart(const Intervals& intervals) {
  Chart chart = over_time(intervals, "Latency over time", latency_series());
  for (const Interval& each : intervals) add_latencies(chart.series, middle_of(each), each.latency.unpack());
  chart.y = value_axis("latency (ms)", y_values(chart.series));
  return chart;
}

using Curves = std::vector<std::pair<std::string, stats::Histogram>>;

/// Each step along x is another nine, as far as there are `samples`.
Chart by_percentile(std::string title, std::string unit, const Curves& curves, std::uint64_t samples) {
  const double nines = std::clamp(std::log10(static_cast<double>(samples)), 1.0, 6.0);
  Chart chart{.title = std::move(title), .x = {"percentile", 0, nines}};
  for (const auto& [name, histogram] : curves) {
    Series& series = chart.series.emplace_back(Series{name});
    for (int i = 0; i <= 120; ++i) {
      const double x = nines * i / 120;
      series.points.push_back(
          point(x, stats::to_milliseconds(histogram.percentile(100 - 100 * std::pow(10, -x)))));
    }
  }
  for (const char* label : {"0%", "90%", "99%", "99.9%", "99.99%", "99.999%", "99.9999%"}) {
    const auto x = static_cast<double>(chart.x.ticks.size());
    if (x <= nines) chart.x.ticks.push_back({x, label});
  }
  chart.y = value_axis(std::move(unit), y_values(chart.series));
  return chart;
}

Chart request_time_chart(const Result& result) {
  Curves curves{{"request time", result.latency}};
  if (result.failed_latency.count() != 0) curves.emplace_back("with failures", all_latency(result));
  if (result.open_loop) curves.emplace_back("service time", result.service_time);
  return by_percentile("Latency by percentile", "latency (ms)", curves, result.latency.count());
}

}  // namespace

std::vector<Chart> time_charts(const Result& result) {
  const Intervals all = joined_intervals(result);
  Intervals intervals = all;
  std::erase_if(intervals, [](const Interval& each) { return is_drain(each) || each.seconds < 1e-9; });
  if (intervals.empty()) return {};
  std::vector<Chart> charts;
  // Streams that last for the whole run have no request rate to show.
  if (!result.has_open_streams() || result.traffic.valid_responses + result.requests.not_valid() != 0)
    charts.push_back(request_chart(intervals));
  for (const stats::Figure& figure : result.figures) {
    if (!figure.is_by_second) continue;
    const auto count = [&](const Interval& each) { return each.count_of(figure); };
    charts.push_back(rate_chart(intervals, figure.label + " over time", figure.name + "/s",
                                {rate_series(figure.unit, intervals, count)}));
  }
  if (std::ranges::any_of(intervals, [](const Interval& each) { return each.latency.totals().count != 0; }))
    charts.push_back(latency_chart(intervals));
  if (has_failures(all)) charts.push_back(failure_chart(all, result.seconds));
  return charts;
}

std::optional<Chart> step_chart(const Result& result, const stats::Step& step) {
  if (step.timeline.count() == 0 || result.seconds < 1e-9) return std::nullopt;
  const auto length = static_cast<double>(step.timeline.slice_seconds());
  const std::vector<stats::CoarseHistogram>& slices = step.timeline.slices();
  // The last point also takes a sliver at the end of the window, and the requests that ended after it.
  const auto last = static_cast<std::size_t>(std::max(0.0, std::round(result.seconds / length) - 1));
  Chart chart{.title = step.name, .x = range_axis("time (s)", 0, result.seconds), .series = latency_series()};
  stats::CoarseHistogram rest;
  for (std::size_t i = 0; i < slices.size(); ++i) {
    if (i < last) {
      add_latencies(chart.series, (static_cast<double>(i) + 0.5) * length, slices[i]);
    } else {
      rest.add(slices[i]);
    }
  }
  add_latencies(chart.series, (static_cast<double>(last) * length + result.seconds) / 2, rest);
  chart.y = value_axis("latency (ms)", y_values(chart.series));
  return chart;
}

std::vector<Chart> percentile_charts(const Result& result) {
  std::vector<Chart> charts;
  if (result.latency.count() != 0) charts.push_back(request_time_chart(result));
  Curves curves;
  std::uint64_t most_samples = 0;
  for (const stats::Figure& figure : result.figures) {
    if (figure.times.count() != 0) curves.emplace_back(to_lower(figure.label), figure.times);
    most_samples = std::max(most_samples, figure.times.count());
  }
  if (!curves.empty())
    charts.push_back(by_percentile("Other times by percentile", "time (ms)", curves, most_samples));
  return charts;
}

}  // namespace hello::report
