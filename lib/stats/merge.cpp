#include "stats/merge.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "stats/settings.hpp"
#include "stats/trust.hpp"

namespace hello::stats {
namespace {

/// File names, and the threads that each machine gives its shard.
bool may_differ(const std::string& setting) {
  static const std::set<std::string> names{"num_threads", "ca_cert",   "client_cert",     "client_key",
                                           "scenario",    "body_file", "expect_body_file"};
  return names.contains(setting);
}

std::vector<std::string> step_names(const Result& result) {
  std::vector<std::string> names;
  names.reserve(result.steps.size());
  for (const Step& step : result.steps) names.push_back(step.name);
  return names;
}

/// Describes the first difference, or is empty.
std::string difference(const Result& a, const Result& b) {
  if (a.shard->count != b.shard->count)
    return fmt::format("{} and {} shards", a.shard->count, b.shard->count);
  for (const auto& [name, first, second] : differing_settings(a.config, b.config)) {
    if (name == "content_digest") return "their scenarios, bodies or expected bodies have different content";
    if (name == "hidden_digest") return "a hidden value, such as a password or a token, is not the same";
    if (!may_differ(name)) return fmt::format("--{} is {} and {}", name, first, second);
  }
  if (a.body_checked != b.body_checked) return "only one checked the bodies";
  return step_names(a) != step_names(b) ? "their scenarios have different steps" : "";
}

/// Moves a shard that began `offset` seconds into the merged window to the nearest whole second.
Result shifted(Result shard, double offset) {
  for (auto& [cause, failures] : shard.errors) failures.first_at += offset;
  for (Interval& interval : shard.intervals) interval.start += std::round(offset);
  return shard;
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

void add_warnings(Result& total, const Result& shard) {
  std::set<std::string> known;
  for (const Warning& warning : total.warnings) known.insert(warning.code);
  for (const auto& [code, message] : shard.warnings) {
    if (known.insert(code).second)
      total.warnings.push_back({code, fmt::format("shard {}: {}", shard.shard->rank, message)});
  }
}

void check_overlap(Result& total, double together) {
  // Launchers and short runs leave a few milliseconds at either end.
  if (together > 0 && total.seconds - together <= std::max(0.1 * total.seconds, 0.05)) return;
  total.warnings.push_back(
      {"shards_not_overlapping",
       fmt::format("the shards {}, so the server did not get the whole load at once; give them the same "
                   "--start_at, and check that their clocks agree",
                   together <= 0
                       ? "did not overlap in time"
                       : fmt::format("overlapped for only {:.2f} of {:.2f} s", together, total.seconds))});
}

}  // namespace

void ShardMerger::add(Result shard, const std::string& source) {
  if (!shard.shard) {
    throw UsageError(
        fmt::format("{} is not a shard: its run had no --shard, or it is already merged", printable(source)));
  }
  if (!shards_.empty()) {
    const Entry& other = shards_.begin()->second;
    if (const std::string what = difference(other.result, shard); !what.empty()) {
      throw UsageError(fmt::format("{} and {} are not shards of one job, for their settings differ: {}",
                                   printable(other.source), printable(source), printable(what, 500)));
    }
  }
  const std::uint32_t rank = shard.shard->rank;
  if (const auto earlier = shards_.find(rank); earlier != shards_.end()) {
    throw UsageError(fmt::format("shard {} is repeated: it is in {} and in {}", rank,
                                 printable(earlier->second.source), printable(source)));
  }
  shards_.emplace(rank, Entry{std::move(shard), source});
}

void ShardMerger::check_none_missing() const {
  if (shards_.empty()) throw UsageError("there are no shards to merge");
  const std::uint32_t count = shards_.begin()->second.result.shard->count;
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
  const Result& first = shards_.begin()->second.result;
  Result total{.config = first.config,
               .body_checked = first.body_checked,
               .open_loop = first.open_loop,
               .started_at = first.started_at};
  for (const auto& [rank, entry] : shards_)
    total.started_at = std::min(total.started_at, entry.result.started_at);

  double last_start = 0;
  double first_end = HUGE_VAL;
  double threads = 0;
  for (const auto& [rank, entry] : shards_) {
    const Result& shard = entry.result;
    const double offset = to_seconds(shard.started_at - total.started_at);
    add_counts(total, shifted(shard, offset));
    add_usage(total, shard);
    add_warnings(total, shard);
    total.complete = total.complete && shard.complete;
    total.seconds = std::max(total.seconds, offset + shard.seconds);
    total.warmup_seconds = std::max(total.warmup_seconds, shard.warmup_seconds);
    threads += std::clamp(config_number(shard.config, "num_threads").value_or(0), 0.0, 1e6);
    last_start = std::max(last_start, offset);
    first_end = std::min(first_end, offset + shard.seconds);
    if (total.seconds > kLongestSeconds || total.latency.count() > kLargestCount) {
      throw UsageError("the shards are more than a year apart, or hold more than 2^53 samples");
    }
  }
  total.config.erase("shard");
  if (threads > 0) total.config["num_threads"] = static_cast<std::int64_t>(threads);
  if (shards_.size() > 1) check_overlap(total, first_end - last_start);
  add_statistical_warnings(total);
  return total;
}

}  // namespace hello::stats
