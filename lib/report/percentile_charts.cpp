// The charts of one run's times by percentile. The declarations are in run_charts.hpp.

#include <cmath>

#include "report/run_charts.hpp"
#include "results/percentiles.hpp"
#include "results/times.hpp"

namespace hello::report {
namespace {

using stats::Result;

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

Chart request_chart(const Result& result) {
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

}  // namespace

std::vector<Chart> percentile_charts(const Result& result) {
  std::vector<Chart> charts;
  if (result.latency.count() != 0) charts.push_back(request_chart(result));
  if (result.first_message.count() != 0) charts.push_back(stream_chart(result));
  return charts;
}

}  // namespace hello::report
