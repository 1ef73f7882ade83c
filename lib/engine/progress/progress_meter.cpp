#include "engine/progress/progress_meter.hpp"

#include <algorithm>
#include <utility>

#include "results/step_tallies.hpp"

namespace hello::load {
namespace {

stats::Progress::Summary summary_of(const stats::Histogram& samples) {
  return {stats::PackedHistogram(samples).totals(), samples.percentile(50), samples.percentile(99)};
}

}  // namespace

ProgressMeter::ProgressMeter(const GroupContext& group, const Phases& phases,
                             const std::vector<std::unique_ptr<Worker>>& workers, Report report,
                             TimePoint now)
    : group_(group),
      phases_(phases),
      workers_(workers),
      report_(std::move(report)),
      began_(now),
      readings_(workers.size()),
      timeline_(workers.size()) {}

void ProgressMeter::ask(TimePoint now) {
  if (std::exchange(is_waiting_, true)) return report(now);
  first_step_ += Reading::kStepsAtOnce;
  if (first_step_ >= step_latencies_.size()) first_step_ = 0;
  for (std::size_t i = 0; i < workers_.size(); ++i) {
    readings_[i].first_step = first_step_;
    readings_[i].is_filled = false;
    workers_[i]->fill(readings_[i]);
  }
}

void ProgressMeter::collect(TimePoint now) {
  if (!is_waiting_) return;
  for (std::size_t i = 0; i < workers_.size(); ++i) {
    if (readings_[i].is_filled) continue;
    if (!workers_[i]->fill_if_done(readings_[i])) return;
    timeline_.end_thread(i);
  }
  is_waiting_ = false;
  stats::Result total;
  for (std::size_t i = 0; i < readings_.size(); ++i) {
    for (const stats::Interval& interval : readings_[i].counts.intervals) timeline_.add(i, interval);
    readings_[i].counts.intervals.clear();
    stats::add_counts(total, readings_[i].counts);
  }
  progress_.window_has_begun = now >= phases_.window().start;
  timeline_.update(progress_);
  note_counts(total);
  note_steps(total.steps);
  note_latest_failure();
  report(now);
}

void ProgressMeter::note_counts(const stats::Result& total) {
  progress_.requests = total.requests;
  if (!progress_.window_has_begun) {
    for (const auto& worker : workers_) {
      progress_.requests.valid += worker->valid_so_far();
      progress_.requests.failed += worker->failed_so_far();
    }
  }
  for (const auto& [cause, failures] : total.errors) progress_.failures[cause] = failures.count;
  progress_.connections = group_.open_connections;
  if (total.users) progress_.users = group_.headcount.present;
  progress_.rounds = total.rounds;
  progress_.counts.clear();
  progress_.times.clear();
  for (const stats::Figure& figure : total.figures) {
    if (figure.kind == stats::Figure::Kind::kCount && figure.has_data()) progress_.counts.push_back(figure);
    if (figure.times.count() != 0)
      progress_.times.push_back({figure.name, figure.label, summary_of(figure.times)});
  }
}

void ProgressMeter::note_steps(const std::vector<stats::Step>& steps) {
  step_latencies_.resize(steps.size());
  for (std::size_t i = first_step_; i < std::min(steps.size(), first_step_ + Reading::kStepsAtOnce); ++i) {
    stats::Histogram latency;
    for (const Reading& reading : readings_) latency.add(reading.step_latencies[i - first_step_]);
    step_latencies_[i] = summary_of(latency);
  }
  progress_.steps.clear();
  const std::size_t first = group_.step_table ? StepTable::kNoRow + 1 : 0;
  for (std::size_t i = first; i < std::min(steps.size(), first + stats::kMostFullSteps); ++i)
    progress_.steps.push_back({steps[i].name, steps[i].requests, step_latencies_[i]});
}

void ProgressMeter::note_latest_failure() {
  std::optional<stats::Progress::Failure>& latest = progress_.latest_failure;
  for (const Reading& reading : readings_) {
    if (reading.latest_failure && (!latest || reading.latest_failure->time > latest->time))
      latest = reading.latest_failure;
  }
  if (latest && progress_.window_has_begun && latest->time < phases_.window().start) latest.reset();
}

void ProgressMeter::note_phase(TimePoint now) {
  const Phase phase = phases_.at(now);
  const Span span = phase == Phase::kMeasure  ? phases_.window()
                    : phase == Phase::kDrain  ? Span{phases_.window().end}
                    : phase >= Phase::kWarmup ? phases_.warmup()
                                              : Span{began_};
  progress_.time = now;
  progress_.phase = describe(phase);
  progress_.seconds = to_seconds(now - span.start);
  progress_.planned_seconds.reset();
  progress_.fraction_done.reset();
  if (span.end != kNever && span.end > span.start) {
    progress_.planned_seconds = to_seconds(span.end - span.start);
    progress_.fraction_done = std::min(1.0, progress_.seconds / *progress_.planned_seconds);
  }
  const LoadSettings& settings = group_.settings;
  if (phase != Phase::kMeasure || !settings.count) return;
  const std::uint64_t ended =
      progress_.window_has_begun ? progress_.requests.valid + progress_.requests.not_valid() : 0;
  const std::uint64_t count = std::max<std::uint64_t>(1, settings.shard.share_of(*settings.count));
  progress_.fraction_done = std::clamp(static_cast<double>(ended) / static_cast<double>(count),
                                       progress_.fraction_done.value_or(0), 1.0);
}

void ProgressMeter::report(TimePoint now) {
  note_phase(now);
  report_(progress_);
}

}  // namespace hello::load
