#include "engine/pace/schedule.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace hello::load {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kYear = 366 * 86400.0;

}  // namespace

std::vector<Stage> parse_stages(std::string_view text) {
  std::vector<Stage> stages;
  for (const std::string_view item : split(text, ',')) {
    std::string_view rate = item;
    const std::string_view duration = take_until(rate, ':');
    if (rate.empty())
      throw UsageError(
          fmt::format("'{}' is not DURATION:RATE; write stages like 10s:1000,30s:1000", printable(item)));
    stages.push_back(
        {to_seconds(parse_duration(duration)), stages.empty() ? 0 : stages.back().to, parse_rate(rate)});
  }
  const RateProfile profile(stages);
  if (profile.time_of(0) == kInfinity)
    throw UsageError("no request would ever be due; write stages like 10s:1000,30s:1000");
  if (profile.seconds() > kYear) throw UsageError("the stages are too long; the limit is a year");
  return stages;
}

RateProfile RateProfile::constant(double rate) {
  return RateProfile(std::vector<Stage>{{kYear, rate, rate}});
}

double RateProfile::time_of(double arrivals) const {
  if (timetable_) {
    const auto position = static_cast<std::uint64_t>(arrivals);
    return position < timetable_->size() ? timetable_->time_of(position) : kInfinity;
  }
  double start = 0;
  for (const Stage& stage : stages_) {
    const double in_stage = (stage.from + stage.to) / 2 * stage.seconds;
    if (arrivals < in_stage) {
      if (stage.from == stage.to) return start + arrivals / stage.from;
      // Solves from*t + slope*t*t/2 = arrivals, in the form that keeps its precision when the slope is small.
      const double slope = (stage.to - stage.from) / stage.seconds;
      const double rate_then = std::sqrt(std::max(0.0, stage.from * stage.from + 2 * slope * arrivals));
      return arrivals == 0 ? start : start + 2 * arrivals / (stage.from + rate_then);
    }
    arrivals -= in_stage;
    start += stage.seconds;
  }
  return kInfinity;
}

double RateProfile::arrivals_by(double time) const {
  if (timetable_) {
    std::uint64_t early = 0;
    for (std::uint64_t late = timetable_->size(); early < late;) {
      const std::uint64_t middle = early + (late - early) / 2;
      timetable_->time_of(middle) < time ? early = middle + 1 : late = middle;
    }
    return static_cast<double>(early);
  }
  double arrivals = 0;
  for (const Stage& stage : stages_) {
    if (time < stage.seconds)
      return arrivals + (stage.from + (stage.to - stage.from) * time / stage.seconds / 2) * time;
    arrivals += (stage.from + stage.to) / 2 * stage.seconds;
    time -= stage.seconds;
  }
  return arrivals;
}

double RateProfile::seconds() const {
  if (timetable_) return timetable_->seconds();
  double total = 0;
  for (const Stage& stage : stages_) total += stage.seconds;
  return total;
}

double RateProfile::opening_rate() const {
  if (timetable_) return static_cast<double>(timetable_->size()) / seconds();
  for (const Stage& stage : stages_) {
    if (stage.to > 0) return stage.to;
  }
  return 0;
}

Schedule::Schedule(RateProfile profile, Arrival arrival, std::uint64_t seed,
                   std::optional<std::uint64_t> count, Part part)
    : profile_(std::move(profile)),
      arrival_(arrival),
      random_(seed),
      count_(count.value_or(UINT64_MAX)),
      part_(part) {
  if (arrival_ == Arrival::kPoisson) arrivals_ = random_.exponential();
  seek();
}

void Schedule::advance() {
  ++index_in_shard_;
  seek();
}

std::uint64_t Schedule::own_among(std::uint64_t count) const {
  return count / part_.connections * part_.thread.share_of(part_.connections) +
         part_.thread.share_of(count % part_.connections);
}

std::uint64_t Schedule::skip(double time) {
  constexpr double kWorthAJump = 32;
  // One less, so that rounding cannot take in a request that is due just at `time`.
  const double ahead = std::floor(profile_.arrivals_by(time) - arrivals_) - 1;
  if (ahead < kWorthAJump) {
    advance();
    return 1;
  }
  const std::uint64_t position = std::min(count_, position_ + static_cast<std::uint64_t>(ahead));
  const std::uint64_t index = part_.shard.share_of(position);
  const std::uint64_t skipped = own_among(index) - own_among(std::exchange(index_in_shard_, index));
  // Random gaps that nobody will see are taken at their mean. The parts then no longer agree on the exact
  // times, but each keeps to its rate, and to its share of the count.
  arrivals_ += static_cast<double>(position - std::exchange(position_, position));
  seek();
  return skipped;
}

void Schedule::seek() {
  if (part_.thread.count > 1) {
    while (index_in_shard_ % part_.connections % part_.thread.count != part_.thread.rank) ++index_in_shard_;
  }
  const std::uint64_t position = part_.shard.position(index_in_shard_);
  if (arrival_ == Arrival::kUniform) {
    position_ = position;
    arrivals_ = static_cast<double>(position);
  }
  // Every part draws every gap, so that all agree on the times.
  for (; position_ < position; ++position_) arrivals_ += random_.exponential();
  next_ = count_reached() ? kInfinity : profile_.time_of(arrivals_);
}

}  // namespace hello::load
