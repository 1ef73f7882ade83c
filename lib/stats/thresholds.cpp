#include "stats/thresholds.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "stats/percentiles.hpp"

namespace hello::stats {
namespace {

double parse_limit(Metric::Unit unit, std::string_view text) {
  if (unit == Metric::Unit::kMilliseconds) return *to_milliseconds(parse_duration(text));
  if (unit == Metric::Unit::kFraction) return parse_fraction(text);
  if (unit == Metric::Unit::kPerSecond) return parse_rate(text);
  const auto mbps = to_double(trim(text));
  return mbps && *mbps >= 0 ? *mbps : static_cast<double>(parse_bits(text)) / 1e6;
}

Threshold parse_threshold(std::string_view text) {
  const std::size_t at = text.find_first_of("<>");
  if (at == std::string_view::npos) {
    throw UsageError(fmt::format(
        "'{}' has no < or >; write it like 'p99<20ms', in quotes so that the shell leaves it alone",
        printable(text)));
  }
  Threshold threshold{printable(text), parse_metric(text.substr(0, at)), text[at] == '<',
                      text.substr(at + 1).starts_with('=')};
  threshold.limit = parse_limit(threshold.metric.unit, text.substr(at + (threshold.or_equal ? 2 : 1)));
  if (threshold.upper && !threshold.or_equal && threshold.limit == 0) {
    throw UsageError(fmt::format("'{}' can never be met; write <= for 'at most'", threshold.text));
  }
  return threshold;
}

bool meets(const Threshold& threshold, double value) {
  // One error in a thousand is exactly 0.1%, however the two were rounded.
  if (std::abs(value - threshold.limit) <= 1e-12 * threshold.limit) return threshold.or_equal;
  return threshold.upper == (value < threshold.limit);
}

}  // namespace

std::vector<Threshold> parse_thresholds(std::string_view text) {
  std::vector<Threshold> thresholds;
  for (const std::string_view piece : split(text, ',')) {
    if (!piece.empty()) thresholds.push_back(parse_threshold(piece));
  }
  return thresholds;
}

std::vector<Threshold> thresholds_of(const Result& result) {
  return parse_thresholds(config_text(result.config, "threshold"));
}

std::string Check::summary() const {
  return fmt::format("{}: {}", threshold.text, value ? "was " + threshold.metric.format(value) : "no data");
}

std::string Verdict::summary() const {
  if (!passed) return fmt::format("{}", fmt::join(reasons, "; "));
  return checks.empty() ? "every response was valid" : "every threshold was met";
}

Verdict judge(const Result& result, const std::vector<Threshold>& thresholds) {
  Verdict verdict;
  const RequestCounts& requests = result.requests;
  const bool errors_have_a_limit = std::ranges::any_of(
      thresholds, [](const Threshold& each) { return each.metric.name == "error_rate" && each.upper; });
  if (!result.complete) verdict.reasons.emplace_back("the run was cut short");
  if (requests.valid == 0) {
    verdict.reasons.emplace_back("no response was valid");
  } else if (requests.not_valid() != 0 && !errors_have_a_limit) {
    verdict.reasons.push_back(fmt::format(
        "{} of {} requests ({}) got no valid response", format_count(requests.not_valid()),
        format_count(requests.started() + requests.unsent), format_percent(*result.error_rate())));
  }
  for (const Threshold& threshold : thresholds) {
    const auto value = threshold.metric.of(result);
    const Check check{threshold, value, value && meets(threshold, *value)};
    if (!check.passed) verdict.reasons.push_back("missed " + check.summary());
    verdict.checks.push_back(check);
  }
  verdict.passed = verdict.reasons.empty();
  return verdict;
}

}  // namespace hello::stats
