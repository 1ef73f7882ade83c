#include "report/comparison.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "report/summary.hpp"
#include "stats/change.hpp"
#include "stats/percentiles.hpp"
#include "stats/settings.hpp"

namespace hello::report {
namespace {

using stats::Change;
using stats::Result;

struct Pair {
  std::string label;
  std::vector<Result> before;
  std::vector<Result> after;
};

std::vector<Pair> pair_up(std::vector<Result> before, std::vector<Result> after) {
  if (before.size() == 1 && after.size() == 1) return {{"", std::move(before), std::move(after)}};
  std::vector<Pair> pairs;
  std::map<std::string, std::size_t> places;
  const auto pair_for = [&](const Result& result) -> Pair& {
    const std::string label = result.study ? varied_text(result.study->varied) : "";
    const auto [place, is_new] = places.emplace(label, pairs.size());
    return is_new ? pairs.emplace_back(Pair{label}) : pairs[place->second];
  };
  for (Result& result : before) pair_for(result).before.push_back(std::move(result));
  for (Result& result : after) pair_for(result).after.push_back(std::move(result));
  if (std::ranges::all_of(pairs,
                          [](const Pair& pair) { return pair.before.empty() || pair.after.empty(); })) {
    throw UsageError("the two have no run in common: they varied different flags or values");
  }
  return pairs;
}

std::string judgement(const Change& change) {
  if (!change.before || !change.after) return "no data";
  if (change.before == change.after) return "the same";
  if (change.within_noise()) return "within the noise";
  return std::string(change.is_worse() ? "worse" : "better") +
         (change.noise ? "" : " (too short to know the noise)");
}

Row change_row(const Change& change) {
  const auto relative = change.relative();
  const bool has_noise = change.noise && *change.before > 0;
  return {change.metric.name,
          change.metric.format(change.before),
          change.metric.format(change.after),
          relative ? fmt::format("{:+.1f}%", *relative * 100) : "n/a",
          has_noise ? fmt::format("{:.1f}%", *change.noise / *change.before * 100) : "n/a",
          judgement(change)};
}

/// Why the two may not be comparable.
std::string caveats(const Pair& pair) {
  std::string text;
  for (const auto& [name, first, second] :
       stats::differing_settings(pair.before[0].config, pair.after[0].config)) {
    text += printable(fmt::format("The settings differ: {} was {}, now {}", name, first, second), 500) + "\n";
  }
  for (const auto& [side, runs] : {std::pair("old", &pair.before), std::pair("new", &pair.after)}) {
    const Result& run = runs->front();
    if (!run.complete) text += fmt::format("The {} run was cut short\n", side);
    for (const stats::Warning& warning : run.warnings) {
      text += fmt::format("Warning in the {} run: {}\n", side, printable(warning.message, 500));
    }
    if (runs->size() > 1) text += fmt::format("The {} figures are medians of {} runs\n", side, runs->size());
  }
  return text;
}

/// Returns the text, and adds what regressed.
std::string compare_pair(const Pair& pair, double allowed, std::vector<std::string>& regressions) {
  const std::string place = pair.label.empty() ? "" : " at " + pair.label;
  if (pair.before.empty()) return "Only in the new results\n";
  if (pair.after.empty()) {
    regressions.push_back("no result" + place);
    return "Only in the old results\n";
  }
  if (!std::ranges::all_of(pair.after, &Result::complete)) regressions.push_back("a run cut short" + place);
  Table table{{"", "old", "new", "change", "noise", ""}};
  for (const std::string_view name :
       {"request_rate", "error_rate", "mbps_sent", "mbps_received", "mean", "p50", "p90", "p99", "max"}) {
    const Change change = measure_change(stats::parse_metric(name), pair.before, pair.after);
    table.push_back(change_row(change));
    // Bit rates follow the payload, which may shrink for the better. One sample decides the maximum.
    const bool counts =
        change.metric.unit != stats::Metric::Unit::kMbps && name != "max" &&
        stats::has_enough_samples(pair.before[0].latency.count(), change.metric.percent.value_or(0));
    if (counts && change.is_regression(allowed)) regressions.push_back(change.metric.name + place);
  }
  return caveats(pair) + table_text(table);
}

}  // namespace

Comparison compare(std::vector<Result> before, std::vector<Result> after,
                   std::optional<double> allowed_regression) {
  std::vector<std::string> regressions;
  std::vector<std::string> parts;
  for (const Pair& pair : pair_up(std::move(before), std::move(after))) {
    parts.push_back((pair.label.empty() ? "" : printable(pair.label) + "\n") +
                    compare_pair(pair, allowed_regression.value_or(0), regressions));
  }
  if (allowed_regression) {
    const std::string limit = stats::format_percent(*allowed_regression);
    const std::string list = fmt::format("{}", fmt::join(regressions, "; "));
    parts.push_back(
        regressions.empty()
            ? fmt::format("PASSED: no regression of more than {} beyond the noise\n", limit)
            : fmt::format("FAILED: a regression of more than {}: {}\n", limit, printable(list, 2000)));
  }
  return {fmt::format("{}", fmt::join(parts, "\n")), allowed_regression && !regressions.empty()};
}

}  // namespace hello::report
