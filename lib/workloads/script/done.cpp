#include "workloads/script/wrk_state.hpp"

#include <cmath>
#include <map>
#include <span>

#include "workloads/lua/lua_stack.hpp"

namespace hello::load::script {
namespace {

constexpr const char* kStatisticsType = "wrk.stats";

/// How often each whole number was seen.
using Counts = std::map<double, double>;

struct Sample {
  double value;
  double count;
  double rank;  ///< How many samples are no larger.
};

/// What a script sees as `latency` or `requests`.
struct Statistics {
  std::span<const Sample> samples;  ///< Ascending, in memory that the Lua state keeps.
  double mean;
  double stdev;
  /// In wrk2 the length is the number of samples, and in wrk that of distinct values.
  bool is_indexed_by_rank;

  double count() const { return samples.empty() ? 0 : samples.back().rank; }

  double value_at_rank(double rank) const {
    if (samples.empty()) return 0;
    return std::ranges::lower_bound(samples, std::min(rank, count()), {}, &Sample::rank)->value;
  }
};

const Statistics& statistics_argument(lua_State* lua) {
  return object_argument<Statistics>(lua, 1, kStatisticsType);
}

int percentile(lua_State* lua) {
  const Statistics& statistics = statistics_argument(lua);
  const auto count = static_cast<std::uint64_t>(statistics.count());
  push(lua, statistics.value_at_rank(stats::Histogram::rank_of(luaL_checknumber(lua, 2), count)));
  return 1;
}

int read_stats_member(lua_State* lua) {
  const Statistics& statistics = statistics_argument(lua);
  if (lua_type(lua, 2) == LUA_TNUMBER) {
    push(lua, statistics.value_at_rank(lua_tonumber(lua, 2)));
    return 1;
  }
  const std::string_view name = text_argument(lua, 2);
  if (name == "min") push(lua, statistics.value_at_rank(0));
  if (name == "max") push(lua, statistics.value_at_rank(statistics.count()));
  if (name == "mean") push(lua, statistics.mean);
  if (name == "stdev") push(lua, statistics.stdev);
  if (name == "percentile") lua_pushcfunction(lua, percentile);
  return 1;  // As in wrk, any other member is its own name. Scripts print members that never existed.
}

double length_of(const Statistics& statistics) {
  return statistics.is_indexed_by_rank ? statistics.count() : static_cast<double>(statistics.samples.size());
}

int length(lua_State* lua) {
  push(lua, length_of(statistics_argument(lua)));
  return 1;
}

int value_and_count(lua_State* lua) {
  const Statistics& statistics = statistics_argument(lua);
  const double position = luaL_checknumber(lua, 2);
  Sample sample{};
  if (position >= 1 && position <= length_of(statistics)) {
    sample = statistics.is_indexed_by_rank ? Sample{statistics.value_at_rank(position), 1}
                                           : statistics.samples[static_cast<std::size_t>(position) - 1];
  }
  push(lua, sample.value);
  push(lua, sample.count);
  return 2;
}

/// `exact_mean` is for samples that have been rounded.
void push_statistics(lua_State* lua, const Counts& counts, std::optional<double> exact_mean,
                     bool as_in_wrk2) {
  const std::span samples(static_cast<Sample*>(lua_newuserdata(lua, counts.size() * sizeof(Sample))),
                          counts.size());
  luaL_ref(lua, LUA_REGISTRYINDEX);
  double rank = 0;
  double sum = 0;
  auto sample = samples.begin();
  for (const auto& [value, count] : counts) {
    *sample++ = {value, count, rank += count};
    sum += value * count;
  }
  const double mean = sum / std::max(1.0, rank);
  double squares = 0;
  for (const auto& [value, count] : counts) squares += count * (value - mean) * (value - mean);
  const double stdev = std::sqrt(squares / std::max(1.0, rank - 1));
  push_object(lua, Statistics{samples, exact_mean.value_or(mean), stdev, as_in_wrk2}, kStatisticsType,
              {{"__index", read_stats_member}, {"__len", length}, {"__call", value_and_count}});
}

double microseconds(Duration time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

Counts microseconds_in(const stats::Histogram& latency) {
  Counts counts;
  const std::vector<std::uint64_t>& buckets = latency.buckets();
  for (std::size_t i = 0; i < buckets.size(); ++i) {
    if (buckets[i] == 0) continue;
    const Duration highest(static_cast<Duration::rep>(stats::Histogram::highest_in(i)));
    counts[std::round(microseconds(std::min(highest, *latency.max())))] += static_cast<double>(buckets[i]);
  }
  return counts;
}

/// One thread's requests a second, for each second of the window.
Counts thread_rates_in(const stats::Result& result, std::uint32_t threads) {
  Counts counts;
  for (const stats::Interval& interval : result.intervals) {
    // A sliver at the end of the window says little.
    if (interval.phase != stats::Interval::Phase::kMeasure || interval.seconds <= 0 ||
        (interval.seconds < 0.1 && !counts.empty())) {
      continue;
    }
    ++counts[std::round(static_cast<double>(interval.valid + interval.failed) / interval.seconds / threads)];
  }
  return counts;
}

/// Sorts every request that was not valid into one of wrk's kinds, so that a script which looks at them all
/// misses none.
void push_errors(lua_State* lua, const stats::Result& result) {
  std::map<std::string_view, std::uint64_t> errors = {
      {"connect", result.connections.failed},
      {"read", 0},
      {"write", 0},
      {"status", 0},
      {"timeout", result.requests.unfinished + result.requests.unsent}};
  for (const auto& [cause, failures] : result.errors) {
    if (cause == "connect") continue;  // Its attempt to connect has been counted.
    const bool broke_off = cause == "closed" || cause == "truncated" || cause == "malformed" ||
                           cause == "tls" || cause.starts_with("reset");
    errors[cause == "timeout" ? "timeout" : broke_off ? "read" : "status"] += failures.count;
  }
  lua_newtable(lua);
  for (const auto& [kind, count] : errors) set_member(lua, kind, static_cast<double>(count));
}

void push_summary(lua_State* lua, const stats::Result& result) {
  std::uint64_t responses = 0;
  for (const auto& [status, count] : result.statuses) responses += count;
  lua_newtable(lua);
  set_member(lua, "duration", std::round(result.seconds * 1e6));
  set_member(lua, "requests", static_cast<double>(responses));
  set_member(lua, "bytes", static_cast<double>(result.traffic.socket_received));
  push_errors(lua, result);
  pop_into_member(lua, "errors");
}

}  // namespace

void call_done(WrkState& main, const stats::Result& result) {
  if (!main.defines("done")) return;
  const Interpreter::Running running(main, Callback::kDone);
  lua_State* const lua = main.lua();
  push_member(lua, LUA_GLOBALSINDEX, "done");
  push_summary(lua, result);
  const stats::Histogram latency = stats::all_latency(result);
  push_statistics(lua, microseconds_in(latency), microseconds(latency.mean().value_or(Duration())),
                  result.open_loop);
  push_statistics(lua, thread_rates_in(result, main.script().settings.threads), std::nullopt,
                  result.open_loop);
  main.call(3, 0);
}

}  // namespace hello::load::script
