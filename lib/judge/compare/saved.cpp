#include "judge/compare/saved.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "base/text.hpp"
#include "judge/blame.hpp"
#include "judge/spread.hpp"
#include "judge/verdict.hpp"
#include "results/settings.hpp"

namespace hello::stats {
namespace {

/// Two runs differ by this share, as a standard error, for reasons that neither shows from the inside.
constexpr Estimate kLuckOfRuns{0, 0.01};

/// How much one run may differ from the next if it is too short to show how its seconds do.
constexpr Estimate kLuckOfShortRun{0, 0.05};

/// What makes one second differ from the next may last for a whole run. So however many seconds there are,
/// they count as no more than this many.
constexpr double kMostIndependentSeconds = 4;

/// A repeat is an outlier if it is this many deviations from the median, and by more than this share.
constexpr double kOutlying = 4;
constexpr double kLeastOutlying = 0.15;

std::vector<double> by_second(const Metric& metric, const Result& run) {
  std::vector<double> values;
  for (const Interval& interval : run.intervals) {
    if (!interval.is_whole_measured_second()) continue;
    Result second{.seconds = interval.seconds,
                  .traffic = {interval.valid, interval.payload_sent, interval.payload_received},
                  .latency = metric.samples ? interval.latency.unpack() : Histogram()};
    for (const Figure& figure : run.figures) {
      if (figure.is_by_second)
        second.figures.push_back({.name = figure.name,
                                  .kind = figure.kind,
                                  .rate_name = figure.rate_name,
                                  .count = interval.count_of(figure)});
    }
    if (const auto value = metric.of(second)) values.push_back(*value);
  }
  return values;
}

/// How much another run may differ, as its seconds show. A figure that has none follows the run's typical
/// time, or the rate of its messages.
Estimate unsteadiness(const Metric& metric, const Result& run) {
  std::vector<double> seconds = by_second(metric, run);
  for (const char* instead : {"p50", "message_rate"}) {
    if (seconds.size() < 3) seconds = by_second(parse_metric(instead), run);
  }
  if (seconds.size() < 3) return kLuckOfShortRun;
  const auto count = static_cast<double>(seconds.size());
  return {0, scatter_about_trend(seconds) / std::sqrt(std::min(count, kMostIndependentSeconds)), count - 2};
}

/// One figure in the runs on one side.
class SavedSide {
 public:
  SavedSide(const ComparedFigure& figure, const std::vector<Result>& runs) : figure_(figure) {
    for (const Result& each : runs) {
      const auto [run, step] = figure.find_in(each);
      const std::optional<double> value = run != nullptr ? figure.metric.of(*run, step) : std::nullopt;
      if (!value) continue;
      first_ = first_ != nullptr ? first_ : run;
      all.push_back(*value);
      total.add(figure.tally(each));
    }
    if (all.empty() || std::ranges::min(all) <= 0) return;
    std::ranges::transform(all, std::back_inserter(logs_), [](double value) { return std::log(value); });
    drop_outliers();
  }

  std::optional<double> typical() const {
    if (figure_.is_share()) return figure_.value_of(total);
    return all.empty() ? std::nullopt : std::optional(spread_of(all)->median);
  }
  bool is_positive() const { return !logs_.empty(); }
  std::size_t repeats() const { return logs_.size(); }

  /// Of the logarithm. A single run also takes the scatter of the repeats on the `other` side.
  Estimate estimate(const SavedSide& other) const {
    const Estimate sampling =
        figure_.metric.samples ? sampling_error(total.times, figure_.metric.rank) : Estimate();
    if (repeats() > 1) {
      const Estimate mean = trimmed_mean(logs_, 0);
      return mean.error > sampling.error ? mean : Estimate{mean.value} + sampling;
    }
    Estimate luck = unsteadiness(figure_.metric, *first_);
    if (other.repeats() > 1) {
      Estimate of_one = trimmed_mean(other.logs_, 0);
      of_one.error *= std::sqrt(static_cast<double>(other.repeats()));
      if (of_one.error > luck.error) luck = {0, of_one.error, of_one.freedom};
    }
    return Estimate{logs_.front()} + sampling + luck;
  }

  std::vector<double> all;
  ComparedFigure::Tally total;

 private:
  void drop_outliers() {
    if (logs_.size() < 3) return;
    const double middle = spread_of(logs_)->median;
    std::vector<double> distances;
    std::ranges::transform(logs_, std::back_inserter(distances),
                           [&](double each) { return std::abs(each - middle); });
    const double deviation = 1.4826 * spread_of(distances)->median;
    std::erase_if(logs_, [&](double each) {
      return std::abs(each - middle) > std::max(kOutlying * deviation, kLeastOutlying);
    });
  }

  const ComparedFigure& figure_;
  const Result* first_ = nullptr;
  std::vector<double> logs_;
};

void measure(Change& change, const SavedPair& pair, const Risks& risks) {
  const SavedSide old_side(change.figure, pair.before);
  const SavedSide new_side(change.figure, pair.after);
  change.before = old_side.typical();
  change.after = new_side.typical();
  if (!change.before || !change.after) return;
  if (change.figure.is_share()) return change.set_difference(old_side.total, new_side.total, risks);
  if (*change.before > 0 && *change.after == 0) change.change = change.low = change.high = -1;
  if (!old_side.is_positive() || !new_side.is_positive()) return;
  change.set_ratio(new_side.estimate(old_side) - old_side.estimate(new_side) + kLuckOfRuns, risks);
  // Among so few, one bad repeat may be how often the new build is bad.
  if (new_side.repeats() == new_side.all.size() || new_side.repeats() >= 4) return;
  for (const double value : new_side.all) change.allow_for(value / *change.before);
}

/// Why the two may not be comparable.
void add_notes(std::vector<std::string>& notes, const Result& before, const Result& after) {
  const std::string place = before.group.empty() ? "" : " in the group " + before.group;
  // A study's run that left no result has no settings to compare.
  if (!before.config.empty() && !after.config.empty()) {
    for (const auto& [name, first, second] : differing_settings(before.config, after.config))
      notes.push_back(fmt::format("The settings differ{}: {} was {}, now {}", place, name, first, second));
  }
  if (before.unobserved.has_value() != after.unobserved.has_value() && before.open_loop == after.open_loop) {
    notes.push_back(
        fmt::format("The {} run was timed the old way{}, with the generator's own delays in its latency; "
                    "measure it again",
                    before.unobserved ? "new" : "old", place));
  }
  for (const auto& [side, run] : {std::pair("old", &before), std::pair("new", &after)}) {
    if (!run->complete) notes.push_back(fmt::format("The {} run was cut short{}", side, place));
    for (const Finding& warning : run->findings)
      notes.push_back(fmt::format("Warning in the {} run{}: {}", side, place, warning.message));
  }
  for (const Result& group : before.groups) {
    const auto other = std::ranges::find(after.groups, group.group, &Result::group);
    if (other != after.groups.end()) add_notes(notes, group, *other);
  }
}

/// Empty if they are repeats of one run. Those may have had other seeds, ports and tokens.
std::string setting_that_varies(const std::vector<Result>& runs) {
  for (const Result& run : runs) {
    if (run.config.empty() || runs.front().config.empty()) continue;
    for (const SettingDifference& each : differing_settings(runs.front().config, run.config)) {
      if (!is_among({{"seed", "url", "hidden_digest", "content_digest", "threshold"}}, each.name))
        return each.name;
    }
  }
  return {};
}

Comparison::Section compare_pair(SavedPair pair, const RegressionLimits& limits) {
  if (pair.before.empty()) return {pair.label, {"Only in the new results"}};
  if (pair.after.empty()) return {pair.label, {"Only in the old results"}, {}, {"there is no new result"}};
  std::vector<std::string> failures;
  for (const Result& run : pair.after) {
    const Verdict verdict = judge(run, thresholds_of(run));
    if (!verdict.passed && failures.empty())
      failures.push_back("the new run itself failed: " + verdict.summary());
  }
  // A repeat that got no valid response would pass for noise.
  const auto is_dead = [](const Result& run) { return run.requests.valid == 0; };
  for (std::vector<Result>* runs : {&pair.before, &pair.after}) {
    if (!std::ranges::all_of(*runs, is_dead)) std::erase_if(*runs, is_dead);
  }

  std::vector<ComparedFigure> figures;
  for (const std::vector<Result>* runs : {&pair.before, &pair.after}) {
    for (const Result& run : *runs) limits.add_figures(run, figures);
  }
  Comparison::Section section = begin_section(figures, limits);
  section.label = pair.label;
  section.failures = std::move(failures);
  for (Change& change : section.changes) measure(change, pair, risks_of(change, section.changes, {}));
  settle_missing_data(section);
  if (2 * std::ranges::count_if(pair.before, generator_is_saturated) >= std::ssize(pair.before))
    section.doubts.emplace_back(kGeneratorWasLimit);
  add_notes(section.notes, pair.before.front(), pair.after.front());
  doubt_tallied_steps(section, limits, pair.after.front());
  compare_sizes(section, pair.before.front(), pair.after.front());
  for (const std::vector<Result>* runs : {&pair.before, &pair.after}) {
    if (const std::string setting = setting_that_varies(*runs); !setting.empty())
      section.doubts.push_back(
          fmt::format("the runs on one side are no repeats, since their --{} differs", setting));
  }
  if (pair.before.size() + pair.after.size() > 2)
    section.notes.push_back(
        fmt::format("The figures are medians of {} old and {} new runs, and the errors are of them all",
                    pair.before.size(), pair.after.size()));
  return section;
}

}  // namespace

Comparison compare_saved(std::vector<SavedPair> pairs, const RegressionLimits& limits) {
  Comparison comparison{.method = "Saved results, measured at different times."};
  for (SavedPair& pair : pairs) comparison.sections.push_back(compare_pair(std::move(pair), limits));
  if (limits.any())
    comparison.conclude(
        "Measuring both servers in turns would settle it: performance compare OLD_URL NEW_URL. More repeats "
        "may.");
  return comparison;
}

}  // namespace hello::stats
