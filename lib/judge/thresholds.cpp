#include "judge/thresholds.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/percentiles.hpp"

namespace hello::stats {
namespace {

double parse_limit(Metric::Unit unit, std::string_view text) {
  if (unit == Metric::Unit::kMilliseconds) return *to_milliseconds(parse_duration(text));
  if (unit == Metric::Unit::kFraction) return parse_fraction(text);
  if (unit == Metric::Unit::kCount) return static_cast<double>(parse_count(text));
  if (unit == Metric::Unit::kPerSecond) return parse_rate(text);
  const auto mbps = to_double(trim(text));
  return mbps && *mbps >= 0 ? *mbps : static_cast<double>(parse_bits(text)) / 1e6;
}

/// Where the `<` or `>` of a limit is. One that comes before a colon is part of a step's name.
std::size_t find_comparison(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  return text.find_first_of("<>", colon == std::string_view::npos ? 0 : colon);
}

[[noreturn]] void refuse_without_comparison(std::string_view text) {
  throw UsageError(
      fmt::format("'{}' has no < or >; write it like 'p99<20ms', in quotes so that the shell leaves it alone",
                  printable(text)));
}

void refuse_two_readings(const Threshold& threshold, std::string_view limit) {
  const double number = to_double(trim(limit)).value_or(0);
  const bool is_time = threshold.metric.unit == Metric::Unit::kMilliseconds;
  if (is_time ? number < 1 : threshold.metric.unit != Metric::Unit::kFraction || number < 0.1) return;
  const std::string start = threshold.text.substr(0, threshold.text.find_last_of("<>=") + 1);
  const std::string other = is_time       ? fmt::format(" or {}s", threshold.text)
                            : number <= 1 ? fmt::format(" or {}{:.6g}%", start, number * 100)
                                          : "";
  throw UsageError(
      fmt::format("'{0}' has no unit; write {0}{1}{2}", threshold.text, is_time ? "ms" : "%", other));
}

Threshold parse_threshold(std::string_view text, bool is_typed) {
  Threshold threshold{.text = printable(text)};
  if (const std::size_t colon = text.rfind(':'); colon != std::string_view::npos) {
    threshold.step = trim(text.substr(0, colon));
    if (threshold.step.empty())
      throw UsageError(fmt::format("'{}' has no step's name before its colon", threshold.text));
    text.remove_prefix(colon + 1);
  }
  if (text.find(',') != std::string_view::npos) refuse_without_comparison(take_until(text, ','));
  const std::size_t at = find_comparison(text);
  threshold.metric = parse_metric(text.substr(0, at));
  threshold.upper = text[at] == '<';
  threshold.or_equal = text.substr(at + 1).starts_with('=');
  const std::string_view limit = text.substr(at + (threshold.or_equal ? 2 : 1));
  if (is_typed) refuse_two_readings(threshold, limit);
  threshold.limit = parse_limit(threshold.metric.unit, limit);
  if (threshold.upper && !threshold.or_equal && threshold.limit == 0) {
    throw UsageError(fmt::format("'{}' can never be met; write <= for 'at most'", threshold.text));
  }
  if (!threshold.step.empty() && !threshold.metric.applies_to_steps) {
    throw UsageError(fmt::format("'{}': {} is measured only for the whole run, not for a step",
                                 threshold.text, threshold.metric.name));
  }
  return threshold;
}

/// Splits at commas, except that a comma before a limit's `<` or `>` belongs to a step's name.
std::vector<std::string_view> split_limits(std::string_view text) {
  std::vector<std::string_view> limits;
  std::size_t start = 0;
  for (std::size_t piece_start = 0; piece_start < text.size();) {
    const std::size_t end = std::min(text.find(',', piece_start), text.size());
    const std::string_view limit = trim(text.substr(start, end - start));
    if (find_comparison(text.substr(piece_start, end - piece_start)) != std::string_view::npos) {
      limits.push_back(limit);
      start = end + 1;
    } else if (limit.empty()) {
      start = end + 1;
    }
    piece_start = end + 1;
  }
  if (start < text.size()) refuse_without_comparison(trim(text.substr(start)));
  return limits;
}

}  // namespace

bool Threshold::is_met_by(double value) const {
  // One error in a thousand is exactly 0.1%, however the two were rounded.
  if (std::abs(value - limit) <= 1e-12 * limit) return or_equal;
  return upper == (value < limit);
}

std::vector<Threshold> parse_thresholds(std::string_view text) {
  std::vector<Threshold> thresholds;
  for (const std::string_view limit : split_limits(text)) {
    Threshold threshold = parse_threshold(limit, /*is_typed=*/false);
    std::erase_if(thresholds, [&](const Threshold& earlier) {
      return earlier.step == threshold.step && earlier.bounds_the_same_as(threshold);
    });
    thresholds.push_back(std::move(threshold));
  }
  return thresholds;
}

std::vector<Threshold> parse_typed_thresholds(std::string_view text) {
  const std::vector<std::string_view> limits = split_limits(text);
  if (limits.empty()) throw UsageError("it sets no limit; write one like 'p99<20ms', or leave it out");
  for (const std::string_view limit : limits) parse_threshold(limit, /*is_typed=*/true);
  return parse_thresholds(text);
}

void check_threshold_figures(const std::vector<Threshold>& thresholds, const Figures& figures) {
  for (const Threshold& threshold : thresholds) check_declared(threshold.metric, figures);
}

void check_threshold_steps(const std::vector<Threshold>& thresholds,
                           const std::vector<std::string>& step_names) {
  std::vector<std::string_view> names;
  std::ranges::transform(step_names, std::back_inserter(names), trim);
  for (const Threshold& threshold : thresholds) {
    if (threshold.step.empty()) continue;
    if (names.empty())
      throw UsageError(fmt::format("'{}' is for a step, but this workload has no steps", threshold.text));
    if (threshold.step == kEveryStep || std::ranges::find(names, threshold.step) != names.end()) continue;
    throw UsageError(fmt::format("the run has no step '{}'; its steps are '{}'", printable(threshold.step),
                                 printable(fmt::format("{}", fmt::join(names, "', '")), 500)));
  }
}

std::vector<Threshold> thresholds_of(const Result& result) {
  try {
    return parse_thresholds(config_text(result.config, "threshold"));
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("a result's 'config.threshold' is wrong: {}", error.what()));
  }
}

}  // namespace hello::stats
