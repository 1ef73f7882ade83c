#include "stats/metric.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "stats/percentiles.hpp"

namespace hello::stats {
namespace {

using Unit = Metric::Unit;

std::optional<double> parse_percentile(std::string_view name) {
  if (name.size() < 2 || name[0] != 'p' || name.find_first_not_of("0123456789.", 1) != std::string::npos) {
    return std::nullopt;
  }
  std::string digits(name.substr(1));
  if (digits.size() > 2 && digits.starts_with("99") && digits.find('.') == std::string::npos) {
    digits.insert(2, ".");
  }
  const auto percent = to_double(digits);
  return percent && *percent <= 100 ? percent : std::nullopt;
}

std::vector<Metric> named_metrics() {
  return {
      {"min", Unit::kMilliseconds, [](const Result& r) { return to_milliseconds(r.latency.min()); }},
      {"mean", Unit::kMilliseconds, [](const Result& r) { return to_milliseconds(r.latency.mean()); }},
      {"max", Unit::kMilliseconds, [](const Result& r) { return to_milliseconds(r.latency.max()); }},
      {"request_rate", Unit::kPerSecond, &Result::request_rate},
      {"error_rate", Unit::kFraction, &Result::error_rate},
      {"mbps_sent", Unit::kMbps, [](const Result& r) { return r.mbps(r.traffic.payload_sent); }},
      {"mbps_received", Unit::kMbps, [](const Result& r) { return r.mbps(r.traffic.payload_received); }},
  };
}

}  // namespace

std::string Metric::format(std::optional<double> value) const {
  if (!value) return "n/a";
  if (unit == Unit::kMilliseconds) return format_duration(from_seconds(*value / 1e3));
  if (unit == Unit::kFraction) return format_percent(*value);
  return format_figure(*value) + (unit == Unit::kMbps ? " Mbps" : "/s");
}

Metric parse_metric(std::string_view name) {
  std::string key = to_lower(trim(name));
  std::replace(key.begin(), key.end(), '-', '_');
  if (const auto percent = parse_percentile(key)) {
    return {key, Unit::kMilliseconds,
            [percent](const Result& r) { return to_milliseconds(r.latency.percentile(*percent)); }, percent};
  }
  for (const Metric& metric : named_metrics()) {
    if (metric.name == key) return metric;
  }
  throw UsageError(fmt::format(
      "'{}' is not a figure; use a percentile such as p99 or p99.9, or min, mean, max, request_rate, "
      "error_rate, mbps_sent or mbps_received",
      printable(name)));
}

std::string format_figure(double value) {
  if (value == 0) return "0";
  const double decimals = 2 - std::floor(std::log10(std::abs(value) * 1.0005));
  return format_number(value, static_cast<int>(std::clamp(decimals, 0.0, 12.0)));
}

std::string format_percent(double fraction) {
  std::string text = format_figure(fraction * 100);
  if (text == "100" && fraction < 1) text = "99.9";
  if (text.find('.') != std::string::npos) text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text + "%";
}

}  // namespace hello::stats
