#include "judge/change.hpp"

#include <cmath>
#include <numeric>

#include "judge/noise.hpp"

namespace hello::stats {
namespace {

/// Two runs differ by this share for reasons that neither shows from the inside.
constexpr double kLeastNoise = 0.02;

/// The same for runs that are too short to show how much their seconds differ.
constexpr double kLeastNoiseOfShortRuns = 0.1;

const Step* find_step(const Result& result, const StepName& name) {
  std::size_t namesakes = 0;
  for (const Step& step : result.steps) {
    if (step.name == name.name && namesakes++ == name.earlier_namesakes) return &step;
  }
  return nullptr;
}

/// The runs on one side of a comparison, or one step in each of them.
class Side {
 public:
  Side(const std::vector<Result>& runs, const std::optional<StepName>& step) {
    for (const Result& run : runs) {
      const Step* found = step ? find_step(run, *step) : nullptr;
      if (!step || found != nullptr) parts_.emplace_back(&run, found);
    }
  }

  std::vector<double> values(const Metric& metric) const {
    std::vector<double> found;
    for (const auto& [run, step] : parts_) {
      if (const auto value = metric.of(*run, step)) found.push_back(*value);
    }
    return found;
  }

  /// The median, except for shares of failure: there it would hide the one repeat that went wrong.
  std::optional<double> typical(const Metric& metric) const {
    const std::vector<double> all = values(metric);
    if (all.empty()) return std::nullopt;
    if (metric.unit != Metric::Unit::kFraction) return spread_of(all)->median;
    return std::accumulate(all.begin(), all.end(), 0.0) / static_cast<double>(all.size());
  }

  Histogram samples(const Metric& metric) const {
    Histogram all;
    for (const auto& [run, step] : parts_) all.add(metric.samples(*run, step));
    return all;
  }

  std::uint64_t requests() const {
    std::uint64_t count = 0;
    for (const auto& [run, step] : parts_) {
      const RequestCounts& counts = step != nullptr ? step->requests : run->requests;
      count += counts.due();
    }
    return count;
  }

 private:
  std::vector<std::pair<const Result*, const Step*>> parts_;
};

BySecond by_second(const Metric& metric, const Result& run) {
  BySecond values;
  for (const Interval& interval : run.intervals) {
    if (interval.phase != Interval::Phase::kMeasure || interval.seconds < 0.9) continue;
    Result second{.seconds = interval.seconds,
                  .requests = {interval.valid, interval.failed},
                  .traffic = {interval.valid, interval.payload_sent, interval.payload_received},
                  .latency = metric.samples ? interval.latency.unpack() : Histogram()};
    for (const Figure& figure : run.figures) {
      if (figure.is_by_second)
        second.figures.push_back({.name = figure.name,
                                  .kind = figure.kind,
                                  .rate_name = figure.rate_name,
                                  .count = interval.count_of(figure)});
    }
    if (const auto value = metric.of(second)) values[interval.start] = *value;
  }
  return values;
}

std::optional<double> measure_unsteadiness(const Metric& metric, const std::vector<Result>& before,
                                           const std::vector<Result>& after) {
  const Side old_side(before, std::nullopt);
  auto noise = noise_of_seconds(by_second(metric, before.front()), by_second(metric, after.front()));
  if (noise) *noise /= std::sqrt(static_cast<double>(std::min(before.size(), after.size())));
  noise =
      std::max(noise, noise_of_repeats(old_side.values(metric), Side(after, std::nullopt).values(metric)));
  if (!noise) return std::nullopt;
  const double value = old_side.typical(metric).value_or(0);
  return value > 0 ? *noise / value : 0;
}

/// Of `whole_run` it uses the metric, the unsteadiness and, if it is known, the old value.
Change measure(const Change& whole_run, const Side& old_side, const Side& new_side) {
  const Metric& metric = whole_run.metric;
  Change change{.metric = metric,
                .before = old_side.typical(metric),
                .after = new_side.typical(metric),
                .unsteadiness = whole_run.unsteadiness};
  if (!change.before || !change.after) return change;

  const std::vector<double> old_values = old_side.values(metric);
  const std::vector<double> new_values = new_side.values(metric);
  if (new_values.size() > 1) {
    change.worst_repeat_excess = metric.higher_is_better
                                     ? std::ranges::min(old_values) - std::ranges::min(new_values)
                                     : std::ranges::max(new_values) - std::ranges::max(old_values);
  }

  double sampling = 0;
  if (metric.samples) {
    const Histogram old_samples = old_side.samples(metric);
    change.samples = old_samples.count();
    sampling = sampling_noise(old_samples, new_side.samples(metric).count(), metric.percent);
  } else if (metric.unit == Metric::Unit::kFraction) {
    // A rare step may have escaped the old run's errors by chance. Where there were none at all, any counts.
    const double share = std::max(*change.before, whole_run.before.value_or(0));
    // A count of a few errors may well be too low, so the true share is taken one standard error higher.
    const auto requests = static_cast<double>(std::max<std::uint64_t>(old_side.requests(), 1));
    const double likely_share = std::min(1.0, share + std::sqrt(share / requests));
    sampling = sampling_noise(likely_share, old_side.requests(), new_side.requests());
  }
  change.noise = std::max({*change.before * change.unsteadiness.value_or(kLeastNoiseOfShortRuns),
                           *change.before * kLeastNoise, noise_of_repeats(old_values, new_values).value_or(0),
                           sampling});
  return change;
}

}  // namespace

std::optional<Spread> spread_of(std::vector<double> values) {
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  return Spread{(values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2, values.front(),
                values.back()};
}

std::optional<double> Change::relative() const {
  if (!before || !after || (*before == 0 && *after != 0)) return std::nullopt;
  return *before == 0 ? 0 : *after / *before - 1;
}

bool Change::within_noise() const {
  return before && after && std::abs(*after - *before) <= noise;
}

bool Change::is_worse() const {
  if (!before || !after) return before.has_value();
  return metric.higher_is_better ? *after < *before : *after > *before;
}

bool Change::is_past(double allowed) const {
  return is_worse() && std::abs(relative().value_or(HUGE_VAL)) > allowed;
}

bool Change::is_surely_past(double allowed) const {
  return is_past(allowed) && (!after || std::abs(*after - *before) > allowed * *before + noise);
}

bool Change::has_a_bad_repeat(double allowed) const {
  // One run scatters about twice as much as the median of several.
  return before && worst_repeat_excess > std::max(2 * noise, allowed * *before);
}

Change measure_change(const Metric& metric, const std::vector<Result>& before,
                      const std::vector<Result>& after) {
  return measure({.metric = metric, .unsteadiness = measure_unsteadiness(metric, before, after)},
                 Side(before, std::nullopt), Side(after, std::nullopt));
}

Change measure_step_change(const Change& whole_run, const StepName& step, const std::vector<Result>& before,
                           const std::vector<Result>& after) {
  return measure(whole_run, Side(before, step), Side(after, step));
}

}  // namespace hello::stats
