#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "judge/metric.hpp"
#include "results/result.hpp"

namespace hello::stats {

/// A figure of the run, of a group or of a step, as a comparison finds it in the results of both sides.
struct ComparedFigure {
  enum class Weight {
    kMain,   ///< A limit without a name is for it.
    kOther,  ///< It fails a comparison only by becoming far worse, unless a limit names it.
    kShown   ///< More of it need not be better or worse, so only a limit that names it counts.
  };

  /// What one result holds of it, in a form that adds up.
  struct Tally {
    Histogram times;
    // For any other figure, which is the first over the second.
    double amount = 0;
    double base = 0;

    void add(const Tally& other);
  };

  /// `p50`, `checkout:p95` or `shoppers/checkout:p95`.
  std::string name() const;
  bool is_share() const { return metric.unit == Metric::Unit::kFraction; }

  /// The run or group in `result` that it is of, and its step there. The first is null if there is none.
  std::pair<const Result*, const Step*> find_in(const Result& result) const;
  Tally tally(const Result& result) const;
  std::optional<double> value_of(const Tally& tally) const;

  std::string group;
  std::string step;
  Metric metric;
  Weight weight = Weight::kOther;
};

/// How much worse figures may become: `5%,p99:20%,checkout:p95:10%`.
class RegressionLimits {
 public:
  /// For a share such as the error rate, unless one is given.
  static constexpr double kUsualForErrors = 0.001;

  RegressionLimits() = default;
  /// Throws a UsageError.
  explicit RegressionLimits(std::string_view text);

  bool any() const { return for_main_ || !named_.empty(); }
  /// A fraction of the old value; for a share, a difference.
  std::optional<double> of(const ComparedFigure& figure) const;
  /// Those that are for none of `figures`, as they were typed.
  std::vector<std::string> unused(const std::vector<ComparedFigure>& figures) const;

  /// Those for every step that cannot be held against the steps of `result` that have only a tally.
  std::vector<std::string> beyond_tallies(const Result& result) const;
  /// The names that its limits give to steps in `group`, which a run must measure on their own.
  std::vector<std::string> steps_in(const std::string& group) const;

  /// Throws a UsageError if one is for a group or step that is not among `steps`, which are listed by group.
  void check_steps(const std::map<std::string, std::vector<std::string>>& steps) const;

  /// Adds those that a comparison covers in `result`, unless `figures` has them already.
  void add_figures(const Result& result, std::vector<ComparedFigure>& figures) const;

 private:
  struct Named {
    std::string text;
    std::string group;
    std::string step;
    Metric metric;
    double limit = 0;

    /// The step's name or `*`, without the name of `of_group` in front.
    std::string_view step_in(const std::string& of_group) const;
    bool covers(const std::string& of_group, const std::string& of_step) const;
    /// Higher for one that names a step, or a group.
    int narrowness(const std::string& of_group) const;
  };

  std::optional<double> for_main_;
  std::vector<Named> named_;
};

}  // namespace hello::stats
