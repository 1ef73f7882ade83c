#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "base/random.hpp"
#include "engine/pace/timetable.hpp"
#include "engine/shard.hpp"

// When requests are due in an open loop. Nothing here reads a clock.

namespace hello::load {

/// The rate moves evenly from `from` to `to` requests a second.
struct Stage {
  double seconds = 0;
  double from = 0;
  double to = 0;
};

/// Reads `10s:1000,30s:1000`. Each stage starts at the rate before it, the first at 0. Throws a UsageError.
std::vector<Stage> parse_stages(std::string_view text);

/// The rate over time.
class RateProfile {
 public:
  explicit RateProfile(std::vector<Stage> stages) : stages_(std::move(stages)) {}
  explicit RateProfile(std::shared_ptr<const Timetable> timetable) : timetable_(std::move(timetable)) {}
  static RateProfile constant(double rate);

  /// The seconds by which `arrivals` requests are due on average. Infinite if that is after the last stage.
  double time_of(double arrivals) const;

  /// How many requests are due by `time` on average. The reverse of `time_of`.
  double arrivals_by(double time) const;

  double seconds() const;
  /// The first rate that is not zero, or a timetable's mean. A warm-up holds it.
  double opening_rate() const;

  /// Null if it has stages.
  const Timetable* timetable() const { return timetable_.get(); }

 private:
  std::vector<Stage> stages_;
  std::shared_ptr<const Timetable> timetable_;
};

enum class Arrival { kUniform, kPoisson };

/// One thread's part of the one schedule of a whole job. The shards take the requests in turn; a shard's
/// requests go round its connections, and those round its threads. So the parts' union is the unsharded
/// schedule.
class Schedule {
 public:
  struct Part {
    Shard shard;
    std::uint64_t connections = 1;  ///< In the shard.
    Shard thread;
  };

  /// `count` is the whole job's.
  Schedule(RateProfile profile, Arrival arrival, std::uint64_t seed, std::optional<std::uint64_t> count,
           Part part);

  /// Seconds from the start to the next request. Infinite when there is none.
  double next() const { return next_; }
  /// Its place in the whole job, from 0.
  std::uint64_t position() const { return position_; }
  void advance();
  /// Passes over the next request. If many more are due before `time`, it passes over those too, in constant
  /// time. Returns how many it passed over.
  std::uint64_t skip(double time);

  /// Whether it has ended because `count` requests were due.
  bool count_reached() const { return position_ >= count_; }

 private:
  void seek();
  /// How many of the shard's first `count` requests fall to this thread.
  std::uint64_t own_among(std::uint64_t count) const;

  RateProfile profile_;
  Arrival arrival_;
  Random random_;
  std::uint64_t count_;
  Part part_;
  std::uint64_t index_in_shard_ = 0;
  std::uint64_t position_ = 0;  ///< In the whole job.
  double arrivals_ = 0;
  double next_ = 0;
};

}  // namespace hello::load
