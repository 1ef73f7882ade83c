#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "results/result.hpp"

namespace hello::stats {

/// One figure of a result that people can name: in a threshold, a comparison or a chart. Where a function
/// takes a step, null means the whole run.
struct Metric {
  enum class Unit { kMilliseconds, kPerSecond, kFraction, kMbps };

  std::string name;  ///< One spelling for each figure: `p999` is named `p99.9`.
  Unit unit = Unit::kMilliseconds;
  std::function<std::optional<double>(const Result&, const Step*)> read;
  bool applies_to_steps = true;

  // Only for statistics of a time.
  std::function<Histogram(const Result&, const Step*)> samples;
  std::optional<double> percent;  ///< If it is a percentile.
  bool is_latency = false;        ///< As opposed to one of the times in stats/times.hpp.

  /// Empty when there is no data.
  std::optional<double> of(const Result& result, const Step* step = nullptr) const {
    return read(result, step);
  }

  bool higher_is_better() const { return unit == Unit::kPerSecond || unit == Unit::kMbps; }

  /// With its unit: `20.0 ms`, `5,000/s`, `0.1%`, `8.05 Mbps`, or `n/a`.
  std::string format(std::optional<double> value) const;
};

/// `min`, `mean`, `max` or any percentile (`p99`, `p99.9`, `p999`), of the latency or of another time
/// (`first_byte.p99`); `request_rate`, `error_rate`, `mbps_sent` or `mbps_received`. Otherwise throws a
/// UsageError that lists them.
Metric parse_metric(std::string_view name);

/// The same statistic as a latency metric, with the failed requests included: `all_latency.p99`.
Metric with_failed_requests(const Metric& latency);

/// `failing_time`: the share of the window in which every request failed.
Metric failing_time();

/// At least three significant digits, with thousands separators: `0.0190`, `8.05`, `54,191`.
std::string format_figure(double value);

/// A fraction as `0%`, `0.0012%` or `12.5%`. Only nothing is `0%`, and only everything is `100%`.
std::string format_percent(double fraction);

}  // namespace hello::stats
