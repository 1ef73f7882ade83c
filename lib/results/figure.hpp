#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/histogram.hpp"

namespace hello::stats {

/// What the names of the times that a server reports in `Server-Timing` begin with.
inline constexpr std::string_view kServerTiming = "server_timing.";

/// Something that a workload or the engine measures, besides the counts of requests and their latency. Its
/// owner declares it once. Merging, thresholds, comparisons and every report then loop over a run's figures.
struct Figure {
  enum class Kind { kTime, kCount };

  std::string name;   ///< Thresholds name a time like `gap.p99`, and a count like `orders.count`.
  std::string label;  ///< Its row in a report.
  Kind kind = Kind::kTime;

  // For a count.
  std::string unit;           ///< What a report writes after the number, such as `received`.
  std::string rate_name;      ///< The name of its rate, such as `message_rate`, if it has one.
  bool is_by_second = false;  ///< It is counted as it happens, so each second has its share.

  bool is_users_own = false;  ///< A script named it, so nothing is known of what it means.

  // What was measured.
  std::uint64_t count = 0;  ///< Inside the window.
  /// A count that is known only once an attempt has ended misses the work of those that did not end. These
  /// say, in any unit, how much work the window had and how much of it `count` covers. Both are 0 if it
  /// covers all.
  std::uint64_t work = 0;
  std::uint64_t counted_work = 0;
  Histogram times;
  Histogram cut_off;  ///< The times of what failed or was given up before its end. Each is a lower bound.

  bool is_servers_own() const { return name.starts_with(kServerTiming); }
  bool has_data() const;
  /// For each of the window's `seconds` that the count covers.
  std::optional<double> rate(double seconds) const;
};

using Figures = std::vector<Figure>;

/// A figure's place among those of its run, so that recording is an array access.
enum class FigureIndex : std::size_t {};

/// One that has been declared already keeps its place.
FigureIndex declare(Figures& figures, Figure figure);

/// Removes and returns the figure's name from one like `gap.p99` or `server_timing.db.p99`.
std::string_view take_figure_name(std::string_view& name);

/// Null if there is none of that name.
const Figure* find_figure(const Figures& figures, std::string_view name);

/// Adds each of `part` to the figure of the same name, or appends it.
void add_figures(Figures& total, const Figures& part);

/// A percentile of the times that `ended`, or their mean if `percent` is empty. The times that were `cut_off`
/// count as far as they raise it, so they can break a limit but never help to meet one. Empty if none ended.
std::optional<Duration> statistic(const Histogram& ended, const Histogram& cut_off,
                                  std::optional<double> percent);

}  // namespace hello::stats
