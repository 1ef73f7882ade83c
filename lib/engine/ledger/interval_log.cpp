#include "engine/ledger/interval_log.hpp"

#include <cmath>

namespace hello::load {

using Kind = stats::Interval::Phase;

void IntervalLog::follow_phases() {
  if (origin_ != kNever) {
    // A thread that hears of a change late has already put the moments after it in the current interval.
    span_.end = std::min(span_.end, std::max(end_of_phase(), span_.start));
    return;
  }
  origin_ = std::min(phases_.warmup().start, phases_.window().start);
  if (origin_ != kNever) begin(origin_);
}

TimePoint IntervalLog::end_of_phase() const {
  return current_.phase == Kind::kWarmup    ? phases_.window().start
         : current_.phase == Kind::kMeasure ? phases_.window().end
                                            : kNever;
}

void IntervalLog::begin(TimePoint start) {
  if (current_.phase == Kind::kWarmup) start = std::min(start, phases_.window().start);
  const Phase phase = phases_.at(start);
  current_ = {.start = to_seconds(start - origin_),
              .phase = phase == Phase::kDrain     ? Kind::kDrain
                       : phase == Phase::kMeasure ? Kind::kMeasure
                                                  : Kind::kWarmup};
  span_ = {start, std::min(start + std::chrono::seconds(1), end_of_phase())};
}

void IntervalLog::begin_next() {
  close(span_.end);
  begin(span_.end);
}

void IntervalLog::add_user_time(TimePoint until) {
  current_.user_seconds += static_cast<double>(users_) * to_seconds(Span{users_since_, until}.overlap(span_));
  users_since_ = std::max(users_since_, until);
}

void IntervalLog::close(TimePoint end) {
  add_user_time(end);
  current_.seconds = to_seconds(end - span_.start);
  current_.latency = stats::PackedHistogram(latency_);
  latency_.clear();
  if (current_.seconds > 0 || current_.valid + current_.failed > 0) closed_.push_back(current_);
}

void IntervalLog::finish(TimePoint now, stats::Result& result) {
  if (now >= origin_) {
    const stats::Interval& last = at(now);
    if (last.phase != Kind::kDrain || last.valid + last.failed > 0) close(now);
  }
  const double shift = to_seconds(std::min(phases_.window().start, now) - origin_);
  for (stats::Interval& interval : closed_) {
    interval.start -= shift;
    if (interval.phase != Kind::kMeasure) continue;
    interval.start = std::round(interval.start);
    result.traffic.valid_responses += interval.valid;
    result.traffic.payload_sent += interval.payload_sent;
    result.traffic.payload_received += interval.payload_received;
  }
  result.intervals = std::move(closed_);
}

void close_window(stats::Result& result, double seconds) {
  result.seconds = seconds;
  // The window may outlast every thread, by the gap that follows the last of evenly spaced requests.
  const auto recorded = std::ranges::count(result.intervals, Kind::kMeasure, &stats::Interval::phase);
  for (auto second = recorded; static_cast<double>(second) < seconds; ++second)
    stats::add_interval(result.intervals, {.start = static_cast<double>(second)});
  for (stats::Interval& interval : result.intervals) {
    if (interval.phase != Kind::kMeasure) continue;
    if (interval.start >= seconds && interval.valid == 0) {
      interval.phase = Kind::kDrain;
    } else {
      interval.seconds = std::clamp(seconds - interval.start, 0.0, 1.0);
    }
  }
}

}  // namespace hello::load
