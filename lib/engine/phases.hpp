#pragma once

#include <optional>
#include <string_view>

#include "base/clock.hpp"
#include "engine/settings.hpp"

namespace hello::load {

/// The phases of a run, in order. A run leaves out those that its settings do not call for.
enum class Phase : std::uint8_t {
  kConnecting,
  kWaiting,  ///< Connected, and waiting for the agreed start.
  kWarmup,
  kSettling,  ///< The warm-up's last requests end, so that they cannot swell the rate of a short count.
  kMeasure,   ///< The window: the requests that fall due in it make the result.
  kDrain,     ///< The window's last requests end.
};

/// As the progress line says it, such as `warming up`.
std::string_view describe(Phase phase);

/// A stretch of time, from `start` up to but not including `end`. What is not known yet is kNever.
struct Span {
  TimePoint start = kNever;
  TimePoint end = kNever;

  /// How much of it lies inside `other`.
  Duration overlap(const Span& other) const {
    const TimePoint from = std::max(start, other.start);
    return std::max(from, std::min(end, other.end)) - from;
  }
};

/// When each phase of a run begins and ends. The runner tells it what has happened, and gives each thread a
/// copy, so that all threads change phase at the same instant. It never reads a clock.
class Phases {
 public:
  /// `has_count` says that a count, and not only the duration, may end a part of the run.
  Phases(const RunSettings& settings, bool has_count);

  /// The connections are as ready as they will get.
  void connected() { connected_ = true; }
  /// The first request is due at `time`.
  void start(TimePoint time);
  /// Ends a warm-up that lasts until the rate is steady.
  void end_warmup(TimePoint time);
  /// Ends the settling, when no request of the warm-up is left.
  void open_window(TimePoint time);
  /// Ends every phase that has not ended by `time`.
  void interrupt(TimePoint time);

  /// Ends the window at `time`, if that is sooner. The requests in flight still get their time.
  void end_window(TimePoint time) { window_.end = std::min(window_.end, time); }

  /// The phases of a group that may have only a part of the window.
  Phases of_group(const LoadSettings& group) const;

  Phase at(TimePoint time) const;
  /// The first change of phase after `time` that is known so far.
  TimePoint next_change(TimePoint time) const;

  bool has_warmup() const { return has_warmup_; }
  bool needs_settling() const { return has_warmup_ && has_count_; }
  const Span& warmup() const { return warmup_; }
  /// Its end stays kNever if only a count ends the run.
  const Span& window() const { return window_; }
  std::optional<TimePoint> interrupted() const { return interrupted_; }

 private:
  bool has_warmup_;
  bool has_count_;
  std::optional<Duration> warmup_length_;  ///< Empty if it lasts until the rate is steady.
  std::optional<Duration> window_length_;
  bool connected_ = false;
  Span warmup_;
  Span window_;
  std::optional<TimePoint> interrupted_;
};

}  // namespace hello::load
