#include "live/view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <span>

#include "base/units.hpp"
#include "report/wording.hpp"

namespace hello::live {
namespace {

using Rates = stats::Progress::Rates;
using Second = stats::Progress::Second;

constexpr std::size_t kFigureColumns = 21;
constexpr std::size_t kScaleColumns = 11;
constexpr std::size_t kWidestBar = 5;

struct Glyphs {
  std::array<std::string_view, 9> eighths;
  std::string_view tick, wall, floor, corner;
};
constexpr Glyphs kUnicode{{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}, "┤", "│", "─", "┘"};
constexpr Glyphs kAscii{{" ", "_", "_", ".", ".", ":", ":", "#", "#"}, "+", "|", "-", "+"};

struct Chart {
  std::string_view label;
  Style style;
  std::function<std::optional<double>(const Rates&)> value;
  std::string (*text)(std::optional<double>);
};

template <std::optional<Duration> Rates::* kPercentile>
std::optional<double> seconds_of(const Rates& figures) {
  return figures.*kPercentile ? std::optional(to_seconds(*(figures.*kPercentile))) : std::nullopt;
}

std::string time_text(std::optional<double> seconds) {
  return report::duration_text(seconds ? std::optional(from_seconds(*seconds)) : std::nullopt);
}

std::vector<Chart> charts_of(const stats::Progress& progress) {
  std::vector<Chart> charts{
      {"Rate now", Style::kRate, [](const Rates& of) { return of.rate; }, report::rate_text}};
  if (const stats::Figure* count = progress.main_count()) {
    charts[0].label = count->label;
    charts[0].value = [count](const Rates& of) { return of.rate_of(*count); };
    if (std::ranges::none_of(progress.history, [](const Second& second) { return second.p50.has_value(); }))
      return charts;
  }
  charts.push_back({"p50 now", Style::kMedian, seconds_of<&Rates::p50>, time_text});
  charts.push_back({"p99 now", Style::kTail, seconds_of<&Rates::p99>, time_text});
  return charts;
}

/// The seconds that the charts show.
struct TimeAxis {
  std::span<const Second> seconds;
  std::size_t columns;
  std::size_t bar_width;
};

/// A short run gets wider bars, so that it has filled the chart by its end.
TimeAxis time_axis(const stats::Progress& progress, const Screen& screen) {
  const std::size_t columns = screen.columns - kFigureColumns - kScaleColumns;
  const std::span<const Second> history = progress.history;
  std::size_t expected = history.size();
  if (progress.planned_seconds) {
    const auto warmup = progress.window_has_begun ? std::ranges::count_if(history, &Second::in_warmup) : 0;
    expected =
        std::max(expected, static_cast<std::size_t>(*progress.planned_seconds + static_cast<double>(warmup)));
  }
  const std::size_t bar_width =
      std::clamp<std::size_t>(columns / std::max<std::size_t>(1, expected), 1, kWidestBar);
  return {history.last(std::min(history.size(), columns / bar_width)), columns, bar_width};
}

/// A round number somewhat above `highest`, which leaves a gap between a chart and the one above it.
double top_of_scale(double highest) {
  const double least = highest * 1.1;
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1.0, 1.2, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

Line figure(std::string_view label, const std::string& text, Style style) {
  return Line(fmt::format("{:<9}{:>11}", label, text), style).fit(kFigureColumns);
}

void add_chart(std::vector<Line>& lines, const Chart& chart, const stats::Progress& progress,
               const TimeAxis& axis, const Glyphs& glyphs, std::size_t height) {
  double highest = 0;
  for (const Second& second : axis.seconds) highest = std::max(highest, chart.value(second).value_or(0));
  const double top = highest > 0 ? top_of_scale(highest) : 1;
  for (std::size_t row = 0; row < height; ++row) {
    Line line = row == 0
                    ? figure(chart.label, chart.text(chart.value(progress.last_second())), Style::kStrong)
                : row == 1 ? figure("  overall", chart.text(chart.value(progress.overall)), Style::kPlain)
                           : figure("", "", Style::kPlain);
    for (const Second& second : axis.seconds) {
      const double value = chart.value(second).value_or(0);
      // Anything above zero shows, so that a blank always means nothing.
      const double eighths =
          value > 0 ? std::max(1.0, std::round(value / top * 8 * static_cast<double>(height))) : 0;
      const double in_row = std::clamp(eighths - 8 * static_cast<double>(height - 1 - row), 0.0, 8.0);
      for (std::size_t i = 0; i < axis.bar_width; ++i)
        line.add(glyphs.eighths[static_cast<std::size_t>(in_row)],
                 second.in_warmup ? Style::kFaint : chart.style);
    }
    line.fit(kFigureColumns + axis.columns);
    if (row == 0 && highest > 0) {
      std::string scale = chart.text(top);
      if (scale.size() + 2 > kScaleColumns) scale = format_number(top / 1e6, 1) + "M/s";
      line.add(fmt::format("{} {}", glyphs.tick, scale), Style::kFaint);
    } else {
      line.add(glyphs.wall, Style::kFaint);
    }
    lines.push_back(std::move(line));
  }
}

Line axis_line(const TimeAxis& axis, const Glyphs& glyphs) {
  const bool has_failures =
      std::ranges::any_of(axis.seconds, [](const Second& second) { return second.failed != 0; });
  Line line = figure("", has_failures ? "failures" : "", Style::kFailure);
  for (std::size_t column = 0; column < axis.columns; ++column) {
    const std::size_t second = column / axis.bar_width;
    const bool failed = second < axis.seconds.size() && axis.seconds[second].failed != 0;
    line.add(failed ? "x" : glyphs.floor, failed ? Style::kFailure : Style::kFaint);
  }
  return line.add(fmt::format("{} {} s", glyphs.corner, axis.columns / axis.bar_width), Style::kFaint);
}

}  // namespace

std::size_t chart_count(const stats::Progress& progress) {
  return charts_of(progress).size();
}

std::vector<Line> chart_lines(const stats::Progress& progress, const Screen& screen, std::size_t height) {
  const Glyphs& glyphs = screen.has_unicode ? kUnicode : kAscii;
  const TimeAxis axis = time_axis(progress, screen);
  std::vector<Line> lines;
  for (const Chart& chart : charts_of(progress)) add_chart(lines, chart, progress, axis, glyphs, height);
  lines.push_back(axis_line(axis, glyphs));
  return lines;
}

}  // namespace hello::live
