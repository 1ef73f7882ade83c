#include "results/merge.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <set>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/settings.hpp"
#include "results/step_tallies.hpp"

namespace hello::stats {
namespace {

/// Describes the first difference, or is empty.
std::string difference(const Result& a, const Result& b, const std::set<std::string>& may_differ) {
  if (a.shard->count != b.shard->count)
    return fmt::format("{} and {} shards", a.shard->count, b.shard->count);
  for (const auto& [name, first, second] : differing_settings(a.config, b.config)) {
    if (name == "content_digest") return "their scenarios, bodies or expected bodies have different content";
    if (name != "hidden_digest" && !may_differ.contains(name))
      return fmt::format("--{} is {} and {}", name, first, second);
  }
  if (a.has_fixed_steps && a.body_checked != b.body_checked) return "only one checked the bodies";
  return a.has_fixed_steps && step_names(a) != step_names(b) ? "their scenarios have different steps" : "";
}

bool hidden_values_differ(const Config& a, const Config& b) {
  const std::string name = "hidden_digest";
  return a.contains(name) && b.contains(name) && config_text(a, name) != config_text(b, name);
}

double seconds_between(WallTime from, WallTime to) {
  return to_seconds(to - from);
}

void add_usage(Result& total, const Result& shard) {
  total.generator.cpu_seconds += shard.generator.cpu_seconds;
  total.generator.peak_memory_bytes += shard.generator.peak_memory_bytes;
  total.busiest_thread = std::max(total.busiest_thread, shard.busiest_thread);
  total.generator_paused = std::max(total.generator_paused, shard.generator_paused);
  // These stand only if a shard has not said when it was failing.
  total.outage_seconds = std::max(total.outage_seconds, shard.outage_seconds);
  total.failing_seconds = std::max(total.failing_seconds, shard.failing_seconds);
  if (total.internal_error.empty()) {
    total.internal_error = shard.internal_error;
    total.failed_part = shard.failed_part;
  }
  // Every shard that watched a server watched the same one.
  if (shard.server && (!total.server || shard.server->cpu_seconds > total.server->cpu_seconds)) {
    total.server = shard.server;
  }
}

std::vector<Step> delayed(std::vector<Step> steps, double seconds) {
  for (Step& step : steps) {
    const LatencyTimeline early = std::exchange(step.timeline, {});
    step.timeline.add(early, static_cast<std::uint64_t>(seconds));
  }
  return steps;
}

/// `start_gap` is from the first shard's start to the last one's, and `end_gap` likewise for their ends.
void check_overlap(Result& total, double start_gap, double end_gap) {
  const double together = total.seconds - start_gap - end_gap;
  // Launchers and short runs leave a few milliseconds at either end.
  const double allowed = std::max(0.1 * total.seconds, 0.05);
  if (together > 0 && total.seconds - together <= allowed) return;
  // Shards that start apart also end apart, so only the rest of the gap at the end has another cause.
  const bool started_apart = start_gap > allowed / 2 || end_gap < 2 * start_gap;
  const std::string ended = fmt::format("started together, but one ended {:.2f} s before another", end_gap);
  const std::string cause =
      started_apart ? fmt::format(
                          "started {:.2f} s apart; give them the same --start_at, and check that "
                          "their clocks agree",
                          start_gap)
      : !total.complete ? ended + ", and at least one was cut short"
      : total.config.contains("number_of_requests")
          ? ended + "; use --duration without --number_of_requests to keep them all busy to the end"
          : ended;
  total.findings.push_back(
      {"shards_not_overlapping",
       fmt::format("the shards {}, so the server did not get the whole load at once: they {}",
                   together <= 0
                       ? "did not overlap in time"
                       : fmt::format("overlapped for only {:.2f} of {:.2f} s", together, total.seconds),
                   cause),
       together <= 0 || started_apart ? Finding::Effect::kFails : Finding::Effect::kWarns});
}

}  // namespace

void ShardMerger::check_belongs(const Result& shard, const std::string& source) const {
  if (!shard.shard) {
    throw UsageError(
        fmt::format("{} is not a shard: its run had no --shard, or it is already merged", printable(source)));
  }
  if (shards_.empty()) return;
  if (const std::string what = difference(lowest_rank_, shard, may_differ_); !what.empty()) {
    throw UsageError(fmt::format("{} and {} are not shards of one job, for their settings differ: {}",
                                 printable(shards_.begin()->second.source), printable(source),
                                 printable(what, 500)));
  }
  if (const auto earlier = shards_.find(shard.shard->rank); earlier != shards_.end()) {
    throw UsageError(fmt::format("shard {} is repeated: it is in {} and in {}", earlier->first,
                                 printable(earlier->second.source), printable(source)));
  }
}

void ShardMerger::add_window(Result& shard) {
  using Tenths = std::chrono::duration<std::int64_t, std::deci>;
  Timeline& timeline = timelines_[std::chrono::floor<Tenths>(shard.started_at)];
  timeline.started_at = std::min(timeline.started_at, shard.started_at);
  for (const Interval& interval : shard.intervals) add_interval(timeline.intervals, interval);
  shard.intervals.clear();
  std::vector<Step> steps;
  steps.reserve(shard.steps.size());
  for (Step& step : shard.steps)
    steps.push_back({.name = step.name, .timeline = std::exchange(step.timeline, {})});
  add_steps(timeline.steps, steps);
  const double start = seconds_between(total_.started_at, shard.started_at);
  last_start_ = std::max(last_start_, start);
  first_end_ = std::min(first_end_, start + shard.seconds);
  last_end_ = std::max(last_end_, start + shard.seconds);
}

void ShardMerger::narrow_failing_times(const Result& shard) {
  if (!shard.outages || !shard.failing) failing_times_.reset();
  if (!failing_times_) return;
  const double start = seconds_between(total_.started_at, shard.started_at);
  const auto narrow_by = [&](Stretches& common, Stretches own) {
    for (Stretch& stretch : own) stretch = {stretch.start + start, stretch.end + start};
    narrow(common, std::move(own), {start, start + shard.seconds});
  };
  narrow_by(failing_times_->outages, *shard.outages);
  narrow_by(failing_times_->failing, *shard.failing);
  for (const Step& step : shard.steps) failing_times_->by_step.try_emplace(step.name, nobody_at_work_);
  for (auto& [name, common] : failing_times_->by_step) {
    const auto step = std::ranges::find(shard.steps, name, &Step::name);
    narrow_by(common, step == shard.steps.end() ? Stretches() : step->failing.value_or(Stretches()));
  }
  narrow_by(nobody_at_work_, {});
}

void ShardMerger::add(Result shard, const std::string& source) {
  check_belongs(shard, source);
  if (shards_.empty()) total_.started_at = shard.started_at;
  if (hidden_values_differ(lowest_rank_.config, shard.config)) {
    shard.findings.push_back(
        {"hidden_values_differ",
         "a hidden value, such as a password or a token, is not the same as in another shard"});
  }
  for (Result& group : std::exchange(shard.groups, {})) {
    const auto is_its_own = [&](const ShardMerger& merger) {
      return merger.lowest_rank_.group == group.group;
    };
    const auto known = std::ranges::find_if(groups_, is_its_own);
    const std::string name = fmt::format("group {} of {}", group.group, source);
    (known == groups_.end() ? groups_.emplace_back(may_differ_) : *known).add(std::move(group), name);
  }
  narrow_failing_times(shard);
  add_window(shard);
  for (auto& [cause, failures] : shard.errors)
    failures.first_at += seconds_between(total_.started_at, shard.started_at);
  add_counts(total_, shard);
  add_usage(total_, shard);
  total_.complete = total_.complete && shard.complete;
  total_.body_checked = total_.body_checked || shard.body_checked;
  total_.warmup_seconds = std::max(total_.warmup_seconds, shard.warmup_seconds);
  threads_ += std::clamp(config_number(shard.config, "num_threads").value_or(0), 0.0, 1e6);
  const double window = last_end_ - seconds_between(total_.started_at, timelines_.begin()->second.started_at);
  if (window > kLongestSeconds || total_.latency.count() + total_.failed_latency.count() > kLargestCount)
    throw UsageError("the shards are more than a year apart, or hold more than 2^53 samples");
  const std::uint32_t rank = shard.shard->rank;
  shards_.emplace(rank, Entry{source, std::move(shard.findings)});
  if (rank == shards_.begin()->first) lowest_rank_ = std::move(shard);
}

void ShardMerger::check_none_missing() const {
  if (shards_.empty()) throw UsageError("there are no shards to merge");
  const std::uint32_t count = lowest_rank_.shard->count;
  std::vector<std::uint32_t> missing;
  for (std::uint32_t rank = 0; rank < count && missing.size() < 20; ++rank) {
    if (!shards_.contains(rank)) missing.push_back(rank);
  }
  if (missing.empty()) return;
  throw UsageError(fmt::format("missing shard{} {}{} of {} (counted from 0)", missing.size() == 1 ? "" : "s",
                               fmt::join(missing, ", "),
                               missing.size() < count - shards_.size() ? ", ..." : "", count));
}

Result ShardMerger::merged() const {
  check_none_missing();
  Result total = total_;
  total.config = lowest_rank_.config;
  total.group = lowest_rank_.group;
  total.title = lowest_rank_.title;
  // Only the first shard is sure to have every group, and it may have come last.
  const std::string names = config_text(total.config, "group");
  for (const std::string_view name : split(names, ',')) {
    for (const ShardMerger& group : groups_) {
      if (group.lowest_rank_.group == name) total.groups.push_back(group.merged());
    }
  }

  if (threads_ > 0) total.config["num_threads"] = static_cast<std::int64_t>(threads_);

  total.body_decoded = lowest_rank_.body_decoded;
  total.open_loop = lowest_rank_.open_loop;
  total.timeout_seconds = lowest_rank_.timeout_seconds;
  total.has_fixed_steps = lowest_rank_.has_fixed_steps;

  total.started_at = timelines_.begin()->second.started_at;
  const double shift = seconds_between(total.started_at, total_.started_at);
  total.seconds = last_end_ + shift;
  for (auto& [cause, failures] : total.errors) failures.first_at += shift;
  for (const auto& [tenth, timeline] : timelines_) {
    const double delay = std::round(seconds_between(total.started_at, timeline.started_at));
    for (Interval interval : timeline.intervals) {
      interval.start += delay;
      add_interval(total.intervals, interval);
    }
    add_steps(total.steps, delayed(timeline.steps, delay));
  }
  // The stretches also hold the time in which no shard was at work.
  const auto seconds_in = [&](const Stretches& common) {
    const double seconds = total_seconds(common) - total_seconds(nobody_at_work_);
    return seconds < 1e-6 ? 0 : seconds;
  };
  if (failing_times_) {
    total.outage_seconds = seconds_in(failing_times_->outages);
    total.failing_seconds = std::max(*total.outage_seconds, seconds_in(failing_times_->failing));
  }
  for (Step& step : total.steps) {
    step.failing.reset();
    if (failing_times_ && step.failing_seconds)
      step.failing_seconds = seconds_in(failing_times_->by_step.at(step.name));
    // An early shard has no timelines, and the others' alone would mislead.
    if (step.timeline.count() != step.latency.count()) step.timeline = {};
  }

  std::set<std::string> codes;
  for (const auto& [rank, entry] : shards_) {
    for (const Finding& finding : entry.findings) {
      if (codes.insert(finding.code).second)
        total.findings.emplace_back(finding).message.insert(0, fmt::format("shard {}: ", rank));
    }
  }
  if (shards_.size() > 1 && groups_.empty())
    check_overlap(total, last_start_ + shift, last_end_ - first_end_);

  return total;
}

}  // namespace hello::stats
