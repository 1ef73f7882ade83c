#include "load/schedule.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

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
  return RateProfile({{kYear, rate, rate}});
}

double RateProfile::time_of(double arrivals) const {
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

double RateProfile::seconds() const {
  double total = 0;
  for (const Stage& stage : stages_) total += stage.seconds;
  return total;
}

double RateProfile::opening_rate() const {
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
