#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "stats/result.hpp"

namespace hello::stats {

/// One figure of a result that people can name: in a threshold, a comparison or a chart.
struct Metric {
  enum class Unit { kMilliseconds, kPerSecond, kFraction, kMbps };

  std::string name;
  Unit unit = Unit::kMilliseconds;
  std::function<std::optional<double>(const Result&)> of;  ///< Empty when there is no data.
  std::optional<double> percent;                           ///< If it is a percentile.

  bool higher_is_better() const { return unit == Unit::kPerSecond || unit == Unit::kMbps; }

  /// With its unit: `20.0 ms`, `5,000/s`, `0.1%`, `8.05 Mbps`, or `n/a`.
  std::string format(std::optional<double> value) const;
};

/// `min`, `mean`, `max`, any percentile (`p99`, `p99.9`, `p999`), `request_rate`, `error_rate`,
/// `mbps_sent` or `mbps_received`. Otherwise throws a UsageError that lists them.
Metric parse_metric(std::string_view name);

/// At least three significant digits, with thousands separators: `0.0190`, `8.05`, `54,191`.
std::string format_figure(double value);

/// A fraction as `0%`, `0.0012%` or `12.5%`. Only nothing is `0%`, and only everything is `100%`.
std::string format_percent(double fraction);

}  // namespace hello::stats
