// The charts of one run's times by percentile.

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "report/run_parts.hpp"
#include "results/percentiles.hpp"

namespace hello::report {
namespace {

using stats::Result;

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

std::vector<Chart> percentile_charts(const Result& result) {
  std::vector<Chart> charts;
  if (result.latency.count() != 0) charts.push_back(request_time_chart(result));
  Curves curves;
  std::uint64_t most_samples = 0;
  for (const stats::Figure& figure : result.figures) {
    if (figure.times.count() != 0 && curves.size() < kMostSeries)
      curves.emplace_back(to_lower(figure.label), figure.times);
    most_samples = std::max(most_samples, figure.times.count());
  }
  if (!curves.empty())
    charts.push_back(by_percentile("Other times by percentile", "time (ms)", curves, most_samples));
  return charts;
}

}  // namespace hello::report
