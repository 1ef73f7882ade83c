#include "results/merge.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <set>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "judge/thresholds.hpp"
#include "judge/trust.hpp"
#include "results/settings.hpp"
#include "results/step_tallies.hpp"

namespace hello::stats {
namespace {

/// File names, and the threads and credentials that each machine gives its shard.
bool may_differ(const std::string& setting) {
  static const std::set<std::string> names{"num_threads", "ca_cert",   "client_cert",      "client_key",
                                           "scenario",    "body_file", "expect_body_file", "hidden_digest",
                                           "prompts",     "protoset",  "targets"};
  return names.contains(setting);
}

/// Describes the first difference, or is empty.
std::string difference(const Result& a, const Result& b) {
  if (a.shard->count != b.shard->count)
    return fmt::format("{} and {} shards", a.shard->count, b.shard->count);
  for (const auto& [name, first, second] : differing_settings(a.config, b.config)) {
    if (name == "content_digest") return "their scenarios, bodies or expected bodies have different content";
    if (!may_differ(name)) return fmt::format("--{} is {} and {}", name, first, second);
  }
  if (a.body_checked != b.body_checked) return "only one checked the bodies";
  return has_fixed_steps(a) && step_names(a) != step_names(b) ? "their scenarios have different steps" : "";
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
  // Shards see the same outage, so their times do not add up.
  total.outage_seconds = std::max(total.outage_seconds, shard.outage_seconds);
  total.failing_seconds = std::max(total.failing_seconds, shard.failing_seconds);
  if (total.internal_error.empty()) total.internal_error = shard.internal_error;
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
  total.warnings.push_back(
      {"shards_not_overlapping",
       fmt::format("the shards {}, so the server did not get the whole load at once: they {}",
                   together <= 0
                       ? "did not overlap in time"
                       : fmt::format("overlapped for only {:.2f} of {:.2f} s", together, total.seconds),
                   cause)});
}

}  // namespace

void ShardMerger::check_belongs(const Result& shard, const std::string& source) const {
  if (!shard.shard) {
    throw UsageError(
        fmt::format("{} is not a shard: its run had no --shard, or it is already merged", printable(source)));
  }
  if (shards_.empty()) return;
  if (const std::string what = difference(lowest_rank_, shard); !what.empty()) {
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

void ShardMerger::add(Result shard, const std::string& source) {
  check_belongs(shard, source);
  if (shards_.empty()) total_.started_at = shard.started_at;
  if (hidden_values_differ(lowest_rank_.config, shard.config)) {
    shard.warnings.push_back(
        {"hidden_values_differ",
         "a hidden value, such as a password or a token, is not the same as in another shard"});
  }
  add_window(shard);
  for (auto& [cause, failures] : shard.errors)
    failures.first_at += seconds_between(total_.started_at, shard.started_at);
  add_counts(total_, shard);
  add_usage(total_, shard);
  total_.complete = total_.complete && shard.complete;
  total_.warmup_seconds = std::max(total_.warmup_seconds, shard.warmup_seconds);
  threads_ += std::clamp(config_number(shard.config, "num_threads").value_or(0), 0.0, 1e6);
  const double window = last_end_ - seconds_between(total_.started_at, timelines_.begin()->second.started_at);
  if (window > kLongestSeconds || total_.latency.count() + total_.failed_latency.count() > kLargestCount)
    throw UsageError("the shards are more than a year apart, or hold more than 2^53 samples");
  const std::uint32_t rank = shard.shard->rank;
  shards_.emplace(rank, Entry{source, std::move(shard.warnings)});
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
  total.config.erase("shard");
  if (threads_ > 0) total.config["num_threads"] = static_cast<std::int64_t>(threads_);
  total.body_checked = lowest_rank_.body_checked;
  total.body_decoded = lowest_rank_.body_decoded;
  total.open_loop = lowest_rank_.open_loop;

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
  for (Step& step : total.steps) {
    // A shard of release 0.1 has no timelines, and the others' alone would mislead.
    if (step.timeline.count() != step.latency.count()) step.timeline = {};
  }

  std::set<std::string> codes;
  for (const auto& [rank, entry] : shards_) {
    for (const auto& [code, message] : entry.warnings) {
      if (codes.insert(code).second)
        total.warnings.push_back({code, fmt::format("shard {}: {}", rank, message)});
    }
  }
  if (shards_.size() > 1) check_overlap(total, last_start_ + shift, last_end_ - first_end_);
  add_statistical_warnings(total);
  return total;
}

}  // namespace hello::stats
