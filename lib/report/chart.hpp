#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "judge/metric.hpp"
#include "judge/spread.hpp"

namespace hello::report {

struct Tick {
  double value = 0;
  std::string label;
};

struct Axis {
  std::string label;  ///< With the unit.
  double low = 0;
  double high = 1;
  bool logarithmic = false;
  std::vector<Tick> ticks;  ///< In rising order.

  /// Where a value lies: 0 at `low`, 1 at `high`, and never beyond them.
  double position(double value) const;
};

/// Covers the values with round ticks. It starts at zero, or is logarithmic if `may_be_logarithmic` and they
/// span more than a factor of 50.
Axis value_axis(std::string label, const std::vector<double>& values, bool may_be_logarithmic = true);

/// From exactly `low` to `high`, with round ticks between them.
Axis range_axis(std::string label, double low, double high);

/// With just these ticks and a margin around them, logarithmic if that spaces them more evenly.
Axis tick_axis(std::string label, std::vector<Tick> ticks);

struct Point {
  double x = 0;
  std::optional<stats::Spread> y;  ///< Empty leaves a gap in the line. A spread is drawn as a whisker.
};

inline Point point(double x, std::optional<double> y) {
  return {x, y ? stats::spread_of({*y}) : std::nullopt};
}

struct Series {
  std::string name;
  std::vector<Point> points;  ///< In the order of x.
  bool is_ceiling = false;    ///< A limit to read the others against, not a measurement.
};

/// How many series can be told apart, by colour and also by marker and dashes.
inline constexpr std::size_t kMostSeries = 7;

struct Chart {
  std::string title;
  std::string subtitle;
  Axis x;
  Axis y;
  std::vector<Series> series;
  bool bars = false;  ///< For categories, which lie at x = 0, 1, 2, ...
  /// The stretch of x below this is shaded as the warm-up.
  std::optional<double> warmup_until;
  /// The stretch of x above this is shaded as the time in which the last requests were awaited.
  std::optional<double> drain_from;
  std::optional<Tick> mark;  ///< A value of x to point out.
  /// If set, the chart shows its values under the pointer, with this for x. Its measured series share their
  /// x.
  std::function<std::string(double)> hover_label;
};

/// Every y that the series reach, for choosing an axis.
std::vector<double> y_values(const std::vector<Series>& series);

/// An `svg` element that serves inline and as a file, and follows the reader's light or dark scheme.
std::string chart_svg(const Chart& chart);

}  // namespace hello::report
