#include "generator/turns.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <utility>

#include "base/units.hpp"

namespace hello::load {
namespace {

using namespace std::chrono_literals;

/// The shorter the turns, the more of a neighbour's noise both sides of a pair share.
constexpr Duration kShortestTurn = 30ms;
constexpr Duration kLongestTurn = 1s;
constexpr int kLatenciesInTurn = 3;
constexpr double kFewestRequestsInTurn = 5;

/// When both are loaded at once.
constexpr Duration kSlice = 500ms;

constexpr Duration kCpuPeriod = 400ms;
constexpr Duration kFirstLook = 3s;
constexpr Duration kLeastMeasured = 5s;

/// Each look takes its own share of the risk, so the intervals hold at all of them together. The last has
/// half.
std::vector<Duration> plan_looks(Duration shortest, Duration longest) {
  std::vector<Duration> looks;
  for (Duration time = kFirstLook; time < std::min(shortest, longest); time *= 2) looks.push_back(time);
  for (Duration time = shortest; time * 6 / 5 < longest; time = time * 3 / 2) looks.push_back(time);
  return looks;
}

}  // namespace

Turns::Turns(Settings settings, TimePoint began)
    : settings_(std::move(settings)),
      began_(began),
      random_(settings_.seed),
      pairs_(settings_.limits),
      looks_(plan_looks(settings_.shortest, settings_.longest)),
      loads_both_(settings_.cannot_pause) {}

stats::PairedSamples::Pair Turns::as_pair(std::array<Samples, 2> samples) const {
  stats::PairedSamples::Pair pair;
  for (const std::size_t side : {0, 1}) {
    for (std::size_t i = 0; i < samples[side].size(); ++i) samples[side][i].group = settings_.groups[i];
    pair[side] = settings_.groups.front().empty() ? std::move(samples[side].front())
                                                  : stats::total_of_groups(std::move(samples[side]));
  }
  return pair;
}

void Turns::fit_turn_to(const stats::PairedSamples::Pair& pair) {
  turn_ = kShortestTurn;
  for (const stats::Result& side : pair) {
    const std::optional<Duration> latency = side.latency.percentile(50);
    const double rate = side.request_rate().value_or(0);
    if (!latency || rate == 0) {
      // No request has ended, unless all have failed.
      loads_both_ = loads_both_ || side.requests.failed == 0;
      continue;
    }
    turn_ = std::max({turn_, kLatenciesInTurn * *latency,
                      std::min(kLongestTurn, from_seconds(kFewestRequestsInTurn / rate))});
  }
  loads_both_ = loads_both_ || turn_ > kLongestTurn;
}

bool Turns::warm_up(Conductor& conductor) {
  if (!conductor.wait_until(conductor.now() + settings_.warmup)) return false;
  const auto take_both = [&] {
    return as_pair({conductor.take_samples(groups_of(0)), conductor.take_samples(groups_of(1))});
  };
  const stats::PairedSamples::Pair pair = take_both();
  pairs_.add_warmup(pair);
  if (stints_ == 1) fit_turn_to(pair);
  if (loads_both_) return true;
  const Conductor::Groups all{0, 2 * settings_.groups.size()};
  loads_both_ = !conductor.hold(all, conductor.now() + 2 * kLongestTurn);
  if (loads_both_) conductor.release(all);
  pairs_.add_warmup(take_both());
  return true;
}

std::optional<std::array<Turns::Samples, 2>> Turns::take_turns(Conductor& conductor) {
  std::array<Samples, 2> samples;
  const std::size_t first = random_.below(2);
  // The same length for both keeps their schedules in step, and a random one keeps them out of step with a
  // server's own rhythm.
  const Duration length = from_seconds(to_seconds(turn_) * (1 + random_.fraction() / 2));
  for (const std::size_t side : {first, 1 - first}) {
    conductor.release(groups_of(side));
    if (!conductor.wait_until(conductor.now() + length)) return std::nullopt;
    if (!conductor.hold(groups_of(side), began_ + settings_.longest)) return std::nullopt;
    samples[side] = conductor.take_samples(groups_of(side));
  }
  return samples;
}

std::optional<std::array<Turns::Samples, 2>> Turns::load_both(Conductor& conductor) const {
  if (!conductor.wait_until(conductor.now() + kSlice)) return std::nullopt;
  return std::array{conductor.take_samples(groups_of(0)), conductor.take_samples(groups_of(1))};
}

bool Turns::look(bool is_last) {
  const double share = looks_.empty() ? 1 : is_last ? 0.5 : 0.5 / static_cast<double>(looks_.size());
  const stats::Risks whole;
  latest_ = pairs_.judge({whole.of_false_failure * share, whole.of_false_pass * share}, loads_both_);
  if (elapsed_ < settings_.shortest || measured_ < std::min(kLeastMeasured, settings_.shortest / 2)) {
    latest_.doubts.push_back(fmt::format("a pass takes {} or more, at least half of it after the warm-up",
                                         format_duration(settings_.shortest)));
  }
  const bool awaits_rounds = !is_last && std::ranges::count(latest_.notes, stats::kNoRoundEnded) > 0;
  const bool awaits_restart = !is_last && settings_.stint && stints_ < 2;
  stats::Comparison so_far{.sections = {latest_}};
  so_far.conclude("");
  return so_far.outcome == stats::Comparison::Outcome::kFailed ||
         (so_far.outcome == stats::Comparison::Outcome::kPassed && !awaits_rounds && !awaits_restart);
}

std::vector<stats::Result> Turns::conduct(Conductor& conductor, const CpuOfServer& cpu) {
  if (stints_++ > 0) pairs_.note_restart();
  wants_restart_ = false;
  std::vector<stats::Result> taken(2 * settings_.groups.size());
  const TimePoint deadline = began_ + settings_.longest;
  bool goes_on = warm_up(conductor);
  const TimePoint stint_began = conductor.now();
  const Duration time_to_restart = stint_began - began_ - elapsed_;
  TimePoint cpu_read_at = stint_began;
  std::array<std::optional<double>, 2> cpu_before{cpu ? cpu(0) : std::nullopt, cpu ? cpu(1) : std::nullopt};

  for (TimePoint pair_began = stint_began; goes_on; pair_began = conductor.now()) {
    std::optional<std::array<Samples, 2>> samples =
        loads_both_ ? load_both(conductor) : take_turns(conductor);
    if (!samples) break;
    for (std::size_t i = 0; i < taken.size(); ++i) {
      const stats::Result& sample = (*samples)[i / settings_.groups.size()][i % settings_.groups.size()];
      add_counts(taken[i], sample);
      taken[i].seconds += sample.seconds;
    }
    stats::PairedSamples::Pair pair = as_pair(std::move(*samples));
    const TimePoint now = conductor.now();
    if (cpu && now - cpu_read_at >= kCpuPeriod) {
      cpu_read_at = now;
      for (const std::size_t side : {0, 1}) {
        const std::optional<double> before = std::exchange(cpu_before[side], cpu(side));
        if (before && cpu_before[side]) pair[side].server = {*cpu_before[side] - *before};
      }
    }
    pairs_.add(pair);
    ++pair_count_;
    measured_ += now - pair_began;
    elapsed_ = now - began_;

    if (looks_taken_ < looks_.size() && elapsed_ >= looks_[looks_taken_]) {
      looks_taken_ = static_cast<std::size_t>(std::ranges::upper_bound(looks_, elapsed_) - looks_.begin());
      if (look(/*is_last=*/false)) return taken;
    }
    wants_restart_ = settings_.stint && now - stint_began >= *settings_.stint &&
                     deadline - now > time_to_restart + *settings_.stint / 2;
    if (wants_restart_) return taken;
    // The end is left for the pair that would not fit, and for the runs to close.
    goes_on = now + 2 * (now - pair_began) < deadline || (elapsed_ < settings_.shortest && now < deadline);
  }
  elapsed_ = conductor.now() - began_;
  look(/*is_last=*/true);
  return taken;
}

stats::Comparison Turns::comparison() const {
  const std::string how =
      loads_both_
          ? fmt::format("Both servers at once, in {} pairs of half-seconds", format_count(pair_count_))
          : fmt::format("{} pairs of turns of about {}", format_count(pair_count_),
                        format_duration(turn_ * 5 / 4));
  return {fmt::format("{}{}, in {:.1f} s.", how,
                      stints_ > 1 ? fmt::format(", on {} fresh pairs of servers", stints_) : "",
                      to_seconds(elapsed_)),
          {latest_}};
}

std::string Turns::advice() const {
  double factor = 1;
  for (const stats::Change& change : latest_.changes) {
    if (change.standing() != stats::Change::Standing::kUnsure) continue;
    if (!change.limit || !change.change) return "A longer --duration, or more load, would settle it.";
    const double worsening = change.worsening(*change.change);
    const double margin = worsening < *change.limit ? change.most_worsening() - worsening
                                                    : worsening - change.least_worsening();
    // An interval narrows with the root of the time.
    factor = std::max(factor, std::pow(margin / std::max(1e-9, std::abs(*change.limit - worsening)), 2));
  }
  if (!(factor < 20))
    return "The change is too near the limit for this much noise. A quieter machine or another limit would "
           "settle it.";
  return fmt::format("About --duration={:.0f}s would settle it.",
                     std::ceil(to_seconds(elapsed_) * factor * 1.5 / 10) * 10);
}

}  // namespace hello::load
