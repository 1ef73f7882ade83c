#include "judge/metric.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/percentiles.hpp"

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

Histogram no_samples(const Result&, const Step*) {
  return {};
}

Histogram cut_off_latency(const Result& result, const Step* step) {
  return step != nullptr ? Histogram() : result.cut_off_latency;
}

/// `min`, `mean`, `max` or a percentile of `samples`, named with `prefix`. Empty for any other word.
std::optional<Metric> statistic_of(const Samples& samples, const Samples& cut_off, const std::string& prefix,
                                   std::string_view word) {
  const auto percent = parse_percentile(word);
  if (!percent && word != "min" && word != "mean" && word != "max") return std::nullopt;
  const std::optional<double> rank = word == "min" ? 0 : word == "max" ? 100 : percent;
  return Metric{.name = prefix + (percent ? fmt::format("p{}", *percent) : std::string(word)),
                .read =
                    [samples, cut_off, rank](const Result& result, const Step* step) {
                      return to_milliseconds(statistic(samples(result, step), cut_off(result, step), rank));
                    },
                .samples = samples,
                .percent = percent,
                .rank = rank};
}

std::optional<Metric> request_time_metric(std::string_view name) {
  const auto latency = [](const Result& result, const Step* step) {
    return step != nullptr ? step->latency : result.latency;
  };
  if (auto metric = statistic_of(latency, cut_off_latency, "", name)) {
    metric->role = Metric::Role::kLatency;
    return metric;
  }
  const auto first_byte = [](const Result& result, const Step* step) {
    return step != nullptr ? step->first_byte : result.first_byte;
  };
  if (take_until(name, '.') != "first_byte") return std::nullopt;
  return statistic_of(first_byte, no_samples, "first_byte.", name);
}

/// The figure that `name` is a statistic, the count or the rate of. Null if there is none.
const Figure* figure_behind(std::string_view name, const Figures& figures) {
  const auto by_rate = std::ranges::find(figures, name, &Figure::rate_name);
  if (by_rate != figures.end()) return &*by_rate;
  const Figure* figure = find_figure(figures, take_figure_name(name));
  const bool is_count = name == "count" || name == "rate";
  return figure != nullptr && !name.empty() && is_count == (figure->kind == Figure::Kind::kCount) ? figure
                                                                                                  : nullptr;
}

std::optional<Metric> figure_metric(const std::string& name) {
  std::string_view word = name;
  const std::string prefix = std::string(take_figure_name(word)) + ".";
  const auto histogram = [name](Histogram Figure::* which) {
    return [name, which](const Result& result, const Step*) {
      const Figure* figure = figure_behind(name, result.figures);
      return figure != nullptr ? figure->*which : Histogram();
    };
  };
  std::optional<Metric> metric =
      statistic_of(histogram(&Figure::times), histogram(&Figure::cut_off), prefix, word);
  const bool is_count = word == "count";
  if (is_count || word == "rate" || (word.empty() && name.ends_with("_rate"))) {
    metric = {name, is_count ? Unit::kCount : Unit::kPerSecond,
              [name, is_count](const Result& result, const Step*) -> std::optional<double> {
                const Figure* figure = figure_behind(name, result.figures);
                if (figure == nullptr || !figure->has_data()) return std::nullopt;
                return is_count ? static_cast<double>(figure->count) : figure->rate(result.seconds);
              }};
  }
  if (!metric) return std::nullopt;
  metric->applies_to_steps = false;
  metric->is_declared = true;
  return metric;
}

std::optional<double> failed_rounds(const Result& result, const Step*) {
  if (!result.rounds || result.rounds->completed + result.rounds->failed == 0) return std::nullopt;
  return static_cast<double>(result.rounds->failed) /
         static_cast<double>(result.rounds->completed + result.rounds->failed);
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
      {"error_rate", Unit::kFraction, error_rate, true, Metric::Role::kErrorRate},
      {"failed_rounds", Unit::kFraction, failed_rounds, false, Metric::Role::kFailedRounds},
      {"mbps_sent", Unit::kMbps, [](const Result& r, const Step*) { return r.mbps(r.traffic.payload_sent); },
       false},
      {"mbps_received", Unit::kMbps,
       [](const Result& r, const Step*) { return r.mbps(r.traffic.payload_received); }, false},
  };
}

[[noreturn]] void refuse_name(std::string_view name, std::string_view problem, const Figures& figures) {
  std::vector<std::string> names{"min", "mean", "max", "first_byte.p99"};
  std::ranges::transform(named_metrics(), std::back_inserter(names), &Metric::name);
  for (const Figure& figure : figures)
    std::ranges::transform(main_metrics(figure), std::back_inserter(names), &Metric::name);
  throw UsageError(fmt::format("'{}' is not a figure{}; use a percentile such as p99 or p99.9, or one of {}",
                               printable(name), problem,
                               printable(fmt::format("{}", fmt::join(names, ", ")), 1000)));
}

}  // namespace

std::string Metric::format(std::optional<double> value) const {
  if (!value) return "n/a";
  if (unit == Unit::kMilliseconds) return format_duration(from_seconds(*value / 1e3));
  if (unit == Unit::kFraction) return format_percent(*value);
  if (unit == Unit::kCount) return format_number(*value);
  return format_figure(*value) + (unit == Unit::kMbps ? " Mbps" : "/s");
}

Metric parse_metric(std::string_view name) {
  std::string key = to_lower(trim(name));
  std::replace(key.begin(), key.end(), '-', '_');
  if (const auto metric = request_time_metric(key)) return *metric;
  for (const Metric& metric : named_metrics()) {
    if (metric.name == key) return metric;
  }
  if (const auto metric = figure_metric(key)) return *metric;
  refuse_name(name, "", {});
}

void check_declared(const Metric& metric, const Figures& figures) {
  // Only the run will show which times the server reports.
  if (metric.name.starts_with(kServerTiming)) return;
  if (metric.is_declared && figure_behind(metric.name, figures) == nullptr)
    refuse_name(metric.name, " of this run", figures);
}

std::vector<Metric> main_metrics(const Figure& figure) {
  std::vector<Metric> metrics;
  const auto add = [&](const std::string& name) {
    if (const auto metric = figure_metric(name)) metrics.push_back(*metric);
  };
  if (figure.kind == Figure::Kind::kTime) {
    add(figure.name + ".p50");
    add(figure.name + ".p99");
    return metrics;
  }
  add(figure.rate_name.empty() ? figure.name + ".count" : figure.rate_name);
  for (Metric& metric : metrics) metric.higher_is_better = true;
  return metrics;
}

Metric with_failed_requests(const Metric& latency) {
  const auto samples = [](const Result& result, const Step* step) {
    return step != nullptr ? all_latency(*step) : all_latency(result);
  };
  return statistic_of(samples, cut_off_latency, "all_latency.", latency.name).value();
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
