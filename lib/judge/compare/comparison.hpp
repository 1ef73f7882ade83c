#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/compare/compared_figure.hpp"
#include "judge/compare/estimate.hpp"

namespace hello::stats {

/// The chances that one interval may take of missing the truth, on its better side and on its worse.
struct Risks {
  /// All figures of a comparison share `of_false_failure`, half going to those that have a limit. A pass
  /// needs every one of them, so each may take all of `of_false_pass`.
  Risks for_one_of(std::size_t figures) const {
    return {of_false_failure / 2 / static_cast<double>(std::max<std::size_t>(figures, 1)), of_false_pass};
  }

  double of_false_failure = 0.025;
  double of_false_pass = 0.025;
};

/// How a figure differs between the old side and the new.
struct Change {
  /// Any figure without a limit fails a comparison once it is shown to be this much worse.
  static constexpr double kGross = 0.5;

  enum class Standing {
    kWithin,    ///< It is shown to be within its limit.
    kPast,      ///< It is shown to be past its limit, or grossly worse.
    kUnsure,    ///< The data cannot tell.
    kUnlimited  ///< It has no limit, and is not grossly worse.
  };

  /// `ratio` is the logarithm of new over old.
  void set_ratio(const Estimate& ratio, const Risks& risks);
  /// For a share, from the counts of both sides.
  void set_difference(const ComparedFigure::Tally& old_side, const ComparedFigure::Tally& new_side,
                      const Risks& risks);
  /// Widens the interval on its worse side, if need be, to hold this ratio.
  void allow_for(double ratio);

  /// The same on its better side.
  void concede(double ratio);

  /// A `change` or a bound, with worse as more.
  double worsening(double amount) const { return figure.metric.higher_is_better ? -amount : amount; }
  double least_worsening() const { return std::min(worsening(low), worsening(high)); }
  double most_worsening() const { return std::max(worsening(low), worsening(high)); }
  Standing standing() const;

  ComparedFigure figure;
  std::optional<double> limit;
  std::optional<double> before;
  std::optional<double> after;
  /// New over old, less one; for a share, new less old. Empty if there is no such thing.
  std::optional<double> change;
  // Its interval, which may be endless.
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
};

/// One of a `Change`'s numbers: `+4.2%`, or `+0.15 points` for a share.
std::string format_change(const Change& change, double amount);

struct Comparison {
  enum class Outcome { kPassed, kFailed, kInconclusive };

  /// For one combination of the values that two studies varied, or else all there is.
  struct Section {
    std::string label;
    std::vector<std::string> notes;
    std::vector<Change> changes;
    // What its figures do not show.
    std::vector<std::string> failures;
    std::vector<std::string> doubts;
  };

  /// Sets the outcome and the summary from the sections. `advice` says what would narrow the intervals.
  void conclude(const std::string& advice);

  std::string method;  ///< A sentence on how the sides were measured.
  std::vector<Section> sections;
  std::optional<Outcome> outcome;    ///< Empty without limits.
  std::vector<std::string> summary;  ///< Sentences. The first begins with the outcome.
  std::string title;                 ///< The user's name for it, if any.
};

/// Changes for `figures`, with their limits and with no data. Notes a limit that is for none of them.
Comparison::Section begin_section(const std::vector<ComparedFigure>& figures, const RegressionLimits& limits);

/// The share of `risks` that falls to one of `changes`.
Risks risks_of(const Change& change, const std::vector<Change>& changes, const Risks& risks);

/// Drops the changes that neither side has data for, and notes steps that are gone and a side that has
/// nothing.
void settle_missing_data(Comparison::Section& section);

/// A limit for every step is not shown to hold while some steps have only a tally.
void doubt_tallied_steps(Comparison::Section& section, const RegressionLimits& limits, const Result& after);

/// Notes responses whose size has changed. A server that leaves out its work is fast too.
void compare_sizes(Comparison::Section& section, const Result& before, const Result& after);

inline constexpr std::string_view kGeneratorWasLimit =
    "the generator was the limit with the old server, so that may be faster than it seemed; add "
    "--num_threads, or set a --rate";
inline constexpr std::string_view kNoRoundEnded = "No round reached its end";

}  // namespace hello::stats
