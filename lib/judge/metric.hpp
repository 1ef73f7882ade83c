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
  enum class Unit { kMilliseconds, kPerSecond, kFraction, kMbps, kCount };
  /// The figures that the verdict has rules of its own for.
  enum class Role { kOther, kLatency, kErrorRate, kFailedRounds };

  std::string name;  ///< One spelling for each figure: `p999` is named `p99.9`.
  Unit unit = Unit::kMilliseconds;
  std::function<std::optional<double>(const Result&, const Step*)> read;
  bool applies_to_steps = true;
  Role role = Role::kOther;
  /// Whether it is of one of a run's `figures`, which a run may not have.
  bool is_declared = false;
  bool higher_is_better = unit != Unit::kMilliseconds && unit != Unit::kFraction;

  // Only for statistics of a time.
  std::function<Histogram(const Result&, const Step*)> samples;  ///< Without those that were cut off.
  std::optional<double> percent;                                 ///< If it is a percentile.
  std::optional<double> rank;  ///< The same, with 0 for the minimum and 100 for the maximum.

  /// Empty when there is no data.
  std::optional<double> of(const Result& result, const Step* step = nullptr) const {
    return read(result, step);
  }

  /// With its unit: `20.0 ms`, `5,000/s`, `0.1%`, `8.05 Mbps`, or `n/a`.
  std::string format(std::optional<double> value) const;
};

/// `min`, `mean`, `max` or any percentile (`p99`, `p99.9`, `p999`), of the latency or of another time
/// (`first_byte.p99`); `request_rate`, `error_rate`, `failed_rounds`, `mbps_sent` or `mbps_received`; or a
/// count's `NAME.count` or rate. Throws a UsageError for a name that no run could have.
Metric parse_metric(std::string_view name);

/// Throws a UsageError that lists what there is, unless a run with these figures has `metric`.
void check_declared(const Metric& metric, const Figures& figures);

/// What reports show of a figure: a time's p50 and p99, or a count's rate, or else the count.
std::vector<Metric> main_metrics(const Figure& figure);

/// The same statistic as a latency metric, with the failed requests included: `all_latency.p99`.
Metric with_failed_requests(const Metric& latency);

/// `failing_time`: the share of the window in which every request failed.
Metric failing_time();

/// At least three significant digits, with thousands separators: `0.0190`, `8.05`, `54,191`.
std::string format_figure(double value);

/// A fraction as `0%`, `0.0012%` or `12.5%`. Only nothing is `0%`, and only everything is `100%`.
std::string format_percent(double fraction);

}  // namespace hello::stats
