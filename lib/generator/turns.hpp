#pragma once

#include <array>
#include <functional>
#include <optional>

#include "base/random.hpp"
#include "engine/conductor.hpp"
#include "judge/compare/paired.hpp"

namespace hello::load {

/// Conducts a live comparison: it gives two servers their turns, and looks now and then whether it is sure.
/// The run's first groups are the old server's, and the rest the new one's.
class Turns {
 public:
  struct Settings {
    stats::RegressionLimits limits;
    std::vector<std::string> groups{""};  ///< The names of each side's.
    Duration longest = std::chrono::seconds(60);
    Duration shortest = std::chrono::seconds(10);  ///< For a pass.
    Duration warmup = std::chrono::seconds(1);
    /// The load follows the clock, as users who think or arrive do, so it cannot stop and go.
    bool cannot_pause = false;
    /// If set, the servers are started afresh after so long, and the comparison goes on in another run.
    std::optional<Duration> stint;
    std::uint64_t seed = 1;
  };

  /// The CPU time that the server on a side has used so far, if that is known.
  using CpuOfServer = std::function<std::optional<double>(std::size_t side)>;

  /// The time counts from `began`.
  Turns(Settings settings, TimePoint began);

  /// For one run's `conduct`. Returns, by group, all that it has taken out of the run after the warm-up.
  std::vector<stats::Result> conduct(Conductor& conductor, const CpuOfServer& cpu = {});

  /// Whether it needs another run, on servers that have been started afresh.
  bool wants_restart() const { return wants_restart_; }
  /// Without the verdicts of the runs themselves, and not yet concluded.
  stats::Comparison comparison() const;
  /// What would settle a comparison that is too imprecise.
  std::string advice() const;

 private:
  using Samples = std::vector<stats::Result>;

  Conductor::Groups groups_of(std::size_t side) const {
    return {side * settings_.groups.size(), settings_.groups.size()};
  }
  stats::PairedSamples::Pair as_pair(std::array<Samples, 2> samples) const;
  bool warm_up(Conductor& conductor);
  void fit_turn_to(const stats::PairedSamples::Pair& pair);
  std::optional<std::array<Samples, 2>> take_turns(Conductor& conductor);
  std::optional<std::array<Samples, 2>> load_both(Conductor& conductor) const;
  /// Returns whether it is sure.
  bool look(bool is_last);

  Settings settings_;
  TimePoint began_;
  Random random_;
  stats::PairedSamples pairs_;
  std::vector<Duration> looks_;  ///< When it looks before the end.
  std::size_t looks_taken_ = 0;
  Duration turn_{};
  Duration elapsed_{};
  Duration measured_{};
  std::size_t pair_count_ = 0;
  std::size_t stints_ = 0;
  bool loads_both_;
  bool wants_restart_ = false;
  stats::Comparison::Section latest_;
};

}  // namespace hello::load
