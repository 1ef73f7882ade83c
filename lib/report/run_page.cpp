#include "report/run_page.hpp"

#include <fmt/format.h>

#include <cmath>

#include "report/chart.hpp"
#include "report/html.hpp"
#include "report/search_section.hpp"
#include "stats/percentiles.hpp"
#include "stats/times.hpp"

namespace hello::report {
namespace {

using stats::Interval;
using stats::Result;

constexpr std::size_t kMostPoints = 400;

/// The warm-up and the window, with neighbouring seconds joined if the run is long. A sliver at the end of a
/// phase joins the second before it, since its rate alone would be mostly chance.
std::vector<Interval> timeline(const Result& result) {
  const double length = std::ceil(static_cast<double>(result.intervals.size()) / kMostPoints);
  std::vector<Interval> joined;
  for (Interval interval : result.intervals) {
    if (interval.phase == Interval::Phase::kDrain || interval.seconds < 1e-9) continue;
    const bool extends = !joined.empty() && joined.back().phase == interval.phase &&
                         (joined.back().seconds < length - 0.5 || interval.seconds < 0.5);
    if (extends) {
      interval.seconds += joined.back().seconds;
      interval.start = joined.back().start;
    }
    stats::add_interval(joined, interval);
  }
  return joined;
}

Chart over_time(const std::vector<Interval>& intervals, std::string title, std::vector<Series> series) {
  const double start = std::min(0.0, intervals.front().start);
  return {.title = std::move(title),
          .x = range_axis("time (s)", start, intervals.back().start + intervals.back().seconds),
          .series = std::move(series),
          .warmup_until = start < 0 ? std::optional(0.0) : std::nullopt};
}

Chart rate_chart(const std::vector<Interval>& intervals) {
  std::vector<Series> series{{"valid"}, {"not valid"}};
  for (const Interval& each : intervals) {
    const double middle = each.start + each.seconds / 2;
    series[0].points.push_back(point(middle, static_cast<double>(each.valid) / each.seconds));
    series[1].points.push_back(point(middle, static_cast<double>(each.failed) / each.seconds));
  }
  if (std::ranges::none_of(intervals, [](const Interval& each) { return each.failed != 0; }))
    series.pop_back();
  Chart chart = over_time(intervals, "Request rate over time", series);
  chart.y = value_axis("requests/s", y_values(series), false);
  return chart;
}

Chart message_chart(const std::vector<Interval>& intervals) {
  std::vector<Series> series{{"received"}};
  for (const Interval& each : intervals) {
    series[0].points.push_back(
        point(each.start + each.seconds / 2, static_cast<double>(each.messages) / each.seconds));
  }
  Chart chart = over_time(intervals, "Message rate over time", series);
  chart.y = value_axis("messages/s", y_values(series), false);
  return chart;
}

Chart latency_chart(const std::vector<Interval>& intervals) {
  std::vector<Series> series{{"p50"}, {"p99"}, {"max"}};
  constexpr double kPercents[] = {50, 99, 100};
  for (const Interval& each : intervals) {
    const stats::Histogram latency = each.latency.unpack();
    for (std::size_t i = 0; i < series.size(); ++i) {
      series[i].points.push_back(
          point(each.start + each.seconds / 2, stats::to_milliseconds(latency.percentile(kPercents[i]))));
    }
  }
  Chart chart = over_time(intervals, "Latency over time", series);
  chart.y = value_axis("latency (ms)", y_values(series));
  return chart;
}

using Curves = std::vector<std::pair<const char*, stats::Histogram>>;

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

Chart percentile_chart(const Result& result) {
  Curves curves{{"request time", result.latency}};
  if (result.failed_latency.count() != 0) curves.emplace_back("with failures", all_latency(result));
  if (result.open_loop) curves.emplace_back("service time", result.service_time);
  return by_percentile("Latency by percentile", "latency (ms)", curves, result.latency.count());
}

Chart stream_chart(const Result& result) {
  Curves curves{{"first message", result.first_message},
                {"gap", result.gap},
                {"first token", result.first_token},
                {"per token", result.per_token}};
  std::erase_if(curves, [](const auto& curve) { return curve.second.count() == 0; });
  return by_percentile("Times in streams by percentile", "time (ms)", curves,
                       std::max(result.first_message.count(), result.gap.count()));
}

std::string charts(const Result& result) {
  std::vector<std::string> figures;
  const std::vector<Interval> intervals = timeline(result);
  // Streams that last for the whole run have no request rate to show.
  const bool has_requests =
      !result.messages || result.traffic.valid_responses + result.requests.not_valid() != 0;
  if (!intervals.empty() && has_requests) figures.push_back(chart_svg(rate_chart(intervals)));
  if (!intervals.empty() && result.messages) figures.push_back(chart_svg(message_chart(intervals)));
  if (result.latency.count() != 0) {
    if (!intervals.empty()) figures.push_back(chart_svg(latency_chart(intervals)));
    figures.push_back(chart_svg(percentile_chart(result)));
  }
  if (result.first_message.count() != 0) figures.push_back(chart_svg(stream_chart(result)));
  return html_figures(figures);
}

}  // namespace

std::string run_page(const Result& result, const stats::Verdict& verdict) {
  std::vector<std::string> checks;
  for (const Fact& check : check_lines(verdict)) checks.push_back(check.label + " " + check.text);
  const std::string steps_note = step_table_note(result);
  std::vector<std::string> warnings;
  warnings.reserve(result.warnings.size());
  for (const stats::Warning& warning : result.warnings) warnings.push_back(warning.message);
  std::vector<Fact> settings;
  for (const auto& [name, value] : result.config)
    settings.push_back({name, stats::config_text(result.config, name)});
  const std::string latency_note =
      result.open_loop
          ? html_note("Request time counts from when a request was due, service time from when it was sent.")
          : "";
  const std::string answer = search_answer(result);
  return html_page(
      (answer.empty() ? "Load test of " : "Capacity of ") + stats::config_text(result.config, "url"),
      date_text(result.started_at),
      html_headline(answer) + html_verdict(verdict.passed, verdict_line(verdict)) + html_list(checks) +
          html_section("Warnings", html_list(warnings)) +
          html_section("Failures", html_table(failure_table(result))) +
          html_section("The search", search_steps_html(result)) +
          html_section("Summary", html_facts(run_facts(result))) +
          html_section("Latency", html_table(latency_table(result)) + latency_note) +
          html_section("Charts", charts(result)) +
          html_section("Steps",
                       html_table(step_table(result)) + (steps_note.empty() ? "" : html_note(steps_note))) +
          html_section("Settings", html_facts(settings)));
}

}  // namespace hello::report
