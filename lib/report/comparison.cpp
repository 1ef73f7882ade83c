#include "report/comparison.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "judge/change.hpp"
#include "report/table.hpp"
#include "report/wording.hpp"
#include "results/percentiles.hpp"
#include "results/settings.hpp"

namespace hello::report {
namespace {

using stats::Change;
using stats::Result;
using stats::StepName;

/// Below this share of the window, failing time is only the few failures that `error_rate` already shows.
constexpr double kNoticeableFailingTime = 0.01;

/// The old and new runs of one combination of values.
struct Pair {
  std::string label;
  std::vector<Result> before;
  std::vector<Result> after;
};

struct Findings {
  std::optional<double> allowed;
  std::vector<std::string> regressions;
  std::vector<std::string> doubts;  ///< What may be past the limit, though the data cannot tell.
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
  const char* word = change.within_noise() ? "within the noise" : change.is_worse() ? "worse" : "better";
  if (change.unsteadiness) return word;
  // A result does not hold these figures second by second, so a longer run would not help.
  const bool needs_repeats = change.metric.is_declared && !change.is_by_second;
  return word +
         std::string(needs_repeats ? " (only repeats show the noise)" : " (too short to know the noise)");
}

Row change_row(const std::string& name, const Change& change) {
  const auto relative = change.relative();
  const bool has_noise = relative && *change.before > 0 && std::isfinite(change.noise);
  return {name,
          change.metric.format(change.before),
          change.metric.format(change.after),
          relative ? fmt::format("{:+.1f}%", *relative * 100) : "n/a",
          has_noise ? fmt::format("{:.1f}%", change.noise / *change.before * 100) : "n/a",
          judgement(change)};
}

/// Why the two may not be comparable.
std::string caveats(const Pair& pair) {
  std::string text;
  // A study's run that left no result has no settings to compare.
  if (!pair.before[0].config.empty() && !pair.after[0].config.empty()) {
    for (const auto& [name, first, second] :
         stats::differing_settings(pair.before[0].config, pair.after[0].config)) {
      text +=
          printable(fmt::format("The settings differ: {} was {}, now {}", name, first, second), 500) + "\n";
    }
  }
  for (const auto& [side, runs] : {std::pair("old", &pair.before), std::pair("new", &pair.after)}) {
    const Result& run = runs->front();
    if (!run.complete) text += fmt::format("The {} run was cut short\n", side);
    for (const stats::Finding& warning : run.findings) {
      text += fmt::format("Warning in the {} run: {}\n", side, printable(warning.message, 500));
    }
    if (runs->size() > 1) {
      text += fmt::format("The {} figures are medians of {} runs, and the errors their mean\n", side,
                          runs->size());
    }
  }
  return text;
}

bool failed_outright(const Result& run) {
  return run.requests.valid == 0;
}

/// Returns the share of the runs that had no valid response. Unless all of them did, they are removed, so
/// that they do not pass for noise.
double remove_outright_failures(std::vector<Result>& runs) {
  const auto failed = std::ranges::count_if(runs, failed_outright);
  const double share = static_cast<double>(failed) / static_cast<double>(runs.size());
  if (failed < std::ssize(runs)) std::erase_if(runs, failed_outright);
  return share;
}

/// Whether the runs timed their failed requests, and some had any. Early results did not.
bool can_compare_failed_requests(const Pair& pair) {
  bool any = false;
  for (const auto* runs : {&pair.before, &pair.after}) {
    for (const Result& run : *runs) {
      const bool timed = run.failed_latency.count() != 0;
      if (!timed && run.requests.failed != 0 && !run.failing_seconds) return false;
      any = any || timed;
    }
  }
  return any;
}

/// Builds the table of one pair, and notes what is past the limit.
class PairTable {
 public:
  PairTable(const Pair& pair, std::string place, Findings& findings)
      : pair_(pair), place_(std::move(place)), findings_(findings) {
    const Change error_rate = measure("error_rate");
    add_row("request_rate", measure("request_rate"), Show::kAlways);
    add_row("error_rate", error_rate, Show::kAlways);
    add_failing_time();
    // Bit rates follow the payload, which may shrink for the better. One sample decides the maximum.
    add_unjudged("mbps_sent");
    add_unjudged("mbps_received");
    std::vector<Change> latencies;
    for (const char* name : {"mean", "p50", "p90", "p95", "p99"})
      add_row(name, latencies.emplace_back(measure(name)), Show::kAlways);
    add_unjudged("max");
    add_figures();

    std::vector<Change> for_steps{error_rate};
    for_steps.insert(for_steps.end(), latencies.begin(), latencies.end());
    if (can_compare_failed_requests(pair)) {
      for (const Change& latency : latencies) {
        for_steps.push_back(measure_change(with_failed_requests(latency.metric), pair.before, pair.after));
        add_row(for_steps.back().metric.name, for_steps.back(), Show::kIfNotable);
      }
    }
    add_steps(for_steps);
  }

  const Table& table() const { return table_; }

 private:
  enum class Show { kAlways, kIfNotable };

  Change measure(const char* name) const {
    return measure_change(stats::parse_metric(name), pair_.before, pair_.after);
  }

  void add_unjudged(const char* name) { table_.push_back(change_row(name, measure(name))); }

  void add_figures() {
    stats::Figures declared;
    stats::add_figures(declared, pair_.before[0].figures);
    stats::add_figures(declared, pair_.after[0].figures);
    if (pair_.before[0].rounds) add_row("failed_rounds", measure("failed_rounds"), Show::kIfNotable);
    for (const stats::Figure& figure : declared) {
      for (const stats::Metric& metric : main_metrics(figure)) {
        Change change = measure_change(metric, pair_.before, pair_.after);
        change.is_by_second = figure.is_by_second;
        if (change.before || change.after) add_row(metric.name, change, Show::kAlways);
      }
    }
  }

  void add_failing_time() {
    Change change = measure_change(stats::failing_time(), pair_.before, pair_.after);
    if (!change.before || !change.after || std::max(change.before, change.after) < kNoticeableFailingTime)
      return;
    change.noise = std::max(change.noise, kNoticeableFailingTime);
    change.unsteadiness = 0;  // A run's seconds do not hold this figure, so it is never "too short".
    add_row(change.metric.name, change, Show::kAlways);
  }

  void add_steps(const std::vector<Change>& whole_run) {
    std::map<std::string, std::size_t> namesakes;
    for (const stats::Step& each : pair_.before[0].steps) {
      const StepName step{each.name, namesakes[each.name]++};
      for (const Change& figure : whole_run) {
        add_row(step.name + ":" + figure.metric.name,
                measure_step_change(figure, step, pair_.before, pair_.after),
                figure.metric.name == "p50" ? Show::kAlways : Show::kIfNotable, true);
      }
    }
  }

  void add_row(const std::string& name, const Change& change, Show show, bool of_step = false) {
    const double allowed = findings_.allowed.value_or(0);
    // Without enough samples a percentile is merely the maximum.
    const bool counts = !change.after || !change.metric.percent ||
                        stats::has_enough_samples(change.samples, *change.metric.percent);
    // A step that is gone may have been renamed, or left out by the chance of a mix.
    const bool certain = change.is_surely_past(allowed) && (change.after || !of_step);
    const bool is_past = counts && change.is_past(allowed);
    const bool has_a_bad_repeat = counts && !is_past && change.has_a_bad_repeat(allowed);
    if (is_past) (certain ? findings_.regressions : findings_.doubts).push_back(name + place_);
    if (has_a_bad_repeat) findings_.doubts.push_back(name + " in one repeat" + place_);
    const bool notable = (findings_.allowed && is_past) || has_a_bad_repeat ||
                         (counts && change.after && !change.within_noise());
    if (show == Show::kAlways || notable) table_.push_back(change_row(name, change));
  }

  const Pair& pair_;
  std::string place_;
  Findings& findings_;
  Table table_{{"", "old", "new", "change", "noise", ""}};
};

std::string compare_pair(Pair pair, Findings& findings) {
  const std::string place = pair.label.empty() ? "" : " at " + pair.label;
  if (pair.before.empty()) return "Only in the new results\n";
  if (pair.after.empty()) {
    findings.regressions.push_back("no result" + place);
    return "Only in the old results\n";
  }
  if (!std::ranges::all_of(pair.after, &Result::complete))
    findings.regressions.push_back("a run cut short" + place);
  std::string text;
  const std::size_t new_runs = pair.after.size();
  const double failed_before = remove_outright_failures(pair.before);
  const double failed_after = remove_outright_failures(pair.after);
  if (failed_after > 0) {
    (failed_after > failed_before ? findings.regressions : findings.doubts)
        .push_back("a run with no valid response" + place);
    text = fmt::format("No response was valid in {:.0f} of the new {}\n",
                       failed_after * static_cast<double>(new_runs), counted(new_runs, "run"));
  }
  return text + caveats(pair) + table_text(PairTable(pair, place, findings).table());
}

std::string verdict_text(const Findings& findings) {
  const std::string limit = stats::format_percent(*findings.allowed);
  const auto list = [](const std::vector<std::string>& names) {
    return printable(fmt::format("{}", fmt::join(names, "; ")), 2000);
  };
  if (!findings.regressions.empty())
    return fmt::format("FAILED: a regression of more than {}: {}\n", limit, list(findings.regressions));
  if (findings.doubts.empty()) return fmt::format("PASSED: no regression of more than {}\n", limit);
  return fmt::format(
      "INCONCLUSIVE: the data cannot tell whether these are worse by more than {}: {}\n"
      "Longer runs, or more repeats, would tell.\n",
      limit, list(findings.doubts));
}

}  // namespace

Comparison compare(std::vector<Result> before, std::vector<Result> after,
                   std::optional<double> allowed_regression) {
  Findings findings{allowed_regression};
  std::vector<std::string> parts;
  for (Pair& pair : pair_up(std::move(before), std::move(after))) {
    const std::string heading = pair.label.empty() ? "" : printable(pair.label) + "\n";
    parts.push_back(heading + compare_pair(std::move(pair), findings));
  }
  if (allowed_regression) parts.push_back(verdict_text(findings));
  return {fmt::format("{}", fmt::join(parts, "\n")), allowed_regression && !findings.regressions.empty()};
}

}  // namespace hello::report
