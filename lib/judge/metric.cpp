#include "judge/metric.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/percentiles.hpp"
#include "results/times.hpp"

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

using Samples = decltype(Metric::samples);

/// `min`, `mean`, `max` or a percentile of `samples`, named with `prefix`. Empty for any other word.
std::optional<Metric> statistic_of(const Samples& samples, const std::string& prefix, std::string_view word) {
  const auto percent = parse_percentile(word);
  if (!percent && word != "min" && word != "mean" && word != "max") return std::nullopt;
  const std::optional<double> rank = word == "min" ? 0 : word == "max" ? 100 : percent;
  return Metric{.name = prefix + (percent ? fmt::format("p{}", *percent) : std::string(word)),
                .read =
                    [samples, rank](const Result& result, const Step* step) {
                      const Histogram histogram = samples(result, step);
                      return to_milliseconds(rank ? histogram.percentile(*rank) : histogram.mean());
                    },
                .samples = samples,
                .percent = percent};
}

std::optional<Metric> time_metric(std::string_view name) {
  const auto latency = [](const Result& result, const Step* step) {
    return step != nullptr ? step->latency : result.latency;
  };
  if (auto metric = statistic_of(latency, "", name)) {
    metric->is_latency = true;
    return metric;
  }
  const std::string_view prefix = take_until(name, '.');
  const Time* time = std::ranges::find(kTimes, prefix, &Time::name);
  if (time == std::end(kTimes)) return std::nullopt;
  const auto samples = [time](const Result& result, const Step* step) {
    return step != nullptr ? step->*time->of_step : result.*time->of_run;
  };
  auto metric = statistic_of(samples, std::string(prefix) + ".", name);
  if (metric) metric->applies_to_steps = time->of_step != nullptr;
  return metric;
}

/// A step's counts include answers that came after the window, so its rate is its share of the run's.
std::optional<double> request_rate(const Result& result, const Step* step) {
  const auto rate = result.request_rate();
  if (step == nullptr || !rate || result.requests.valid == 0) return rate;
  return *rate * static_cast<double>(step->requests.valid) / static_cast<double>(result.requests.valid);
}

std::optional<double> error_rate(const Result& result, const Step* step) {
  return step != nullptr ? Result{.requests = step->requests}.error_rate() : result.error_rate();
}

std::vector<Metric> named_metrics() {
  return {
      {"request_rate", Unit::kPerSecond, request_rate},
      {"message_rate", Unit::kPerSecond, [](const Result& r, const Step*) { return r.message_rate(); },
       false},
      {"token_rate", Unit::kPerSecond, [](const Result& r, const Step*) { return r.token_rate(); }, false},
      {"error_rate", Unit::kFraction, error_rate},
      {"mbps_sent", Unit::kMbps, [](const Result& r, const Step*) { return r.mbps(r.traffic.payload_sent); },
       false},
      {"mbps_received", Unit::kMbps,
       [](const Result& r, const Step*) { return r.mbps(r.traffic.payload_received); }, false},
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
  if (const auto metric = time_metric(key)) return *metric;
  for (const Metric& metric : named_metrics()) {
    if (metric.name == key) return metric;
  }
  std::string examples;
  for (const Time& time : kTimes) examples += fmt::format("{}.p99, ", time.name);
  throw UsageError(fmt::format(
      "'{}' is not a figure; use a percentile such as p99 or p99.9, or min, mean, max, {}request_rate, "
      "message_rate, token_rate, error_rate, mbps_sent or mbps_received",
      printable(name), examples));
}

Metric with_failed_requests(const Metric& latency) {
  const auto samples = [](const Result& result, const Step* step) {
    return step != nullptr ? all_latency(*step) : all_latency(result);
  };
  return statistic_of(samples, "all_latency.", latency.name).value();
}

Metric failing_time() {
  return {"failing_time", Unit::kFraction,
          [](const Result& result, const Step* step) -> std::optional<double> {
            const auto seconds =
                std::max(result.failing_seconds, step != nullptr ? step->failing_seconds : std::nullopt);
            if (!seconds || result.seconds < 1e-9) return std::nullopt;
            return std::min(1.0, *seconds / result.seconds);
          },
          false};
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
