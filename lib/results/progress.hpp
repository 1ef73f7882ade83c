#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/result.hpp"

namespace hello::stats {

/// The figures of a run that is still going. They are counted as its `Result` will count them, except that
/// `overall` and `requests` are the warm-up's own until the window begins.
struct Progress {
  /// Rates and latency over some whole seconds. All are empty until the first second has ended.
  struct Rates {
    std::optional<double> rate;                 ///< Valid responses a second.
    std::map<std::string, double> count_rates;  ///< By the name of the figure.
    std::optional<Duration> p50;
    std::optional<Duration> p99;

    std::optional<double> rate_of(const Figure& count) const {
      const auto found = count_rates.find(count.name);
      return found != count_rates.end() ? found->second : rate ? std::optional(0.0) : std::nullopt;
    }
  };

  struct Second : Rates {
    std::uint64_t failed = 0;
    bool in_warmup = false;
  };

  /// The window's samples of one time, or of one step's latency.
  struct Summary {
    Totals totals;
    std::optional<Duration> p50;
    std::optional<Duration> p99;
  };

  struct Step {
    std::string name;
    RequestCounts requests;
    Summary latency;
  };

  struct Time {
    std::string name;
    std::string label;
    Summary summary;
  };

  /// The texts are `printable`, and hold no secret.
  struct Failure {
    TimePoint time;
    std::string cause;
    std::string step;
    std::string url;
    std::string expected;
    std::string got;
  };

  TimePoint time;
  std::string_view phase = "connecting";  ///< Then `waiting`, `warming up`, `measuring` and `finishing`.
  double seconds = 0;                     ///< Since the phase began.
  std::optional<double> planned_seconds;
  std::optional<double> fraction_done;  ///< Of the phase.
  bool window_has_begun = false;

  RequestCounts requests;
  std::map<std::string, std::uint64_t> failures;  ///< By cause.
  std::optional<Failure> latest_failure;
  std::uint64_t connections = 0;       ///< Open now.
  std::optional<std::uint64_t> users;  ///< There now.
  std::optional<Rounds> rounds;
  std::vector<Figure> counts;  ///< The figures that are counts.

  Rates overall;
  Rates last_ten_seconds;
  std::vector<Second> history;  ///< The last few minutes, the oldest first.
  PackedHistogram latency;      ///< Of the window.
  std::vector<Time> times;      ///< Those that have samples.
  std::vector<Step> steps;      ///< The first `kMostFullSteps` that have histograms.

  /// The count whose rate says more than the requests' does, as that of messages. Null if there is none.
  const Figure* main_count() const {
    const auto found = std::ranges::find(counts, true, &Figure::is_by_second);
    return found == counts.end() ? nullptr : &*found;
  }
  Rates last_second() const { return history.empty() ? Rates() : Rates(history.back()); }
};

}  // namespace hello::stats
