#include "judge/compare/comparison.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "base/units.hpp"

namespace hello::stats {
namespace {

using Standing = Change::Standing;

constexpr std::size_t kMostListed = 6;

/// A share is grossly worse only from here on, or one error where there were none would be.
constexpr double kGrossShare = 0.01;

std::string listed(std::vector<std::string> items) {
  if (items.size() > kMostListed) {
    items[kMostListed] = fmt::format("{} more", items.size() - kMostListed);
    items.resize(kMostListed + 1);
  }
  return fmt::format("{}", fmt::join(items, "; "));
}

std::string size_of(const Change& change, double amount) {
  return format_change(change, amount).substr(1);
}

std::string describe_past(const Change& change, const std::string& name) {
  if (!change.change) return name + " has no data any more";
  return fmt::format("{} is {} worse ({})", name, size_of(change, change.worsening(*change.change)),
                     change.limit ? "limit " + size_of(change, *change.limit) : "more than half");
}

std::string describe_worst_case(const Change& change, const std::string& name) {
  if (change.change && change.least_worsening() > 0.001 && std::isfinite(change.most_worsening()))
    return fmt::format("{} is {} to {} worse", name, size_of(change, change.least_worsening()),
                       size_of(change, change.most_worsening()));
  return change.change && std::isfinite(change.most_worsening())
             ? fmt::format("{} could be {} worse", name, size_of(change, change.most_worsening()))
             : name + " has too little data";
}

}  // namespace

void Change::set_ratio(const Estimate& ratio, const Risks& risks) {
  const double better = ratio.margin(risks.of_false_failure);
  const double worse = ratio.margin(risks.of_false_pass);
  const bool falls = figure.metric.higher_is_better;
  change = std::expm1(ratio.value);
  low = std::expm1(ratio.value - (falls ? worse : better));
  high = std::expm1(ratio.value + (falls ? better : worse));
}

void Change::set_difference(const ComparedFigure::Tally& old_side, const ComparedFigure::Tally& new_side,
                            const Risks& risks) {
  const auto bounds = [](const ComparedFigure::Tally& side, double risk) {
    return bounds_of_share(std::min(std::round(side.amount), side.base), side.base, risk);
  };
  change = *after - *before;
  // Newcombe's interval.
  low = *change - std::hypot(*after - bounds(new_side, risks.of_false_failure).first,
                             bounds(old_side, risks.of_false_failure).second - *before);
  high = *change + std::hypot(bounds(new_side, risks.of_false_pass).second - *after,
                              *before - bounds(old_side, risks.of_false_pass).first);
  // Otherwise a gentle load could never show that a server which made no error makes no more than before.
  if (*after == 0) high = 0;
  if (*before == 0 && *after == 0) low = 0;
}

void Change::allow_for(double ratio) {
  figure.metric.higher_is_better ? low = std::min(low, ratio - 1) : high = std::max(high, ratio - 1);
}

void Change::concede(double ratio) {
  figure.metric.higher_is_better ? high = std::max(high, ratio - 1) : low = std::min(low, ratio - 1);
}

Standing Change::standing() const {
  if (limit) {
    if (before > 0 && !after) return Standing::kPast;
    if (change && least_worsening() > *limit) return Standing::kPast;
    return change && most_worsening() <= *limit ? Standing::kWithin : Standing::kUnsure;
  }
  if (!change || figure.weight == ComparedFigure::Weight::kShown) return Standing::kUnlimited;
  const double gross = figure.is_share() ? std::max(kGrossShare, kGross * *before) : kGross;
  if (least_worsening() > gross) return Standing::kPast;
  // With too few samples for an interval, a typical time that has tripled still calls for more.
  const bool has_soared = !std::isfinite(high) && figure.metric.percent == 50 && *change > 4 * kGross;
  return has_soared || (worsening(*change) > gross && least_worsening() > 0) ? Standing::kUnsure
                                                                             : Standing::kUnlimited;
}

std::string format_change(const Change& change, double amount) {
  if (!std::isfinite(amount)) return "?";
  if (change.figure.is_share()) return fmt::format("{:+.2f} points", amount * 100);
  if (amount >= 1000) return "+>99999%";
  return fmt::format("{:+.{}f}%", amount * 100, std::abs(amount) < 1 ? 1 : 0);
}

Comparison::Section begin_section(const std::vector<ComparedFigure>& figures,
                                  const RegressionLimits& limits) {
  Comparison::Section section;
  for (const ComparedFigure& figure : figures) section.changes.push_back({figure, limits.of(figure)});
  for (const std::string& limit : limits.unused(figures))
    section.doubts.push_back(fmt::format("the limit {} is for no figure that was measured", limit));
  return section;
}

Risks risks_of(const Change& change, const std::vector<Change>& changes, const Risks& risks) {
  const auto is_alike = [&](const Change& each) {
    return each.limit.has_value() == change.limit.has_value();
  };
  return risks.for_one_of(static_cast<std::size_t>(std::ranges::count_if(changes, is_alike)));
}

void settle_missing_data(Comparison::Section& section) {
  for (const Change& change : section.changes) {
    const ComparedFigure& figure = change.figure;
    const bool is_gone =
        figure.metric.is_declared && change.before > 0 && change.after.value_or(0) == 0 &&
        (figure.metric.percent == 50 ? !change.after : figure.metric.unit == Metric::Unit::kPerSecond);
    if (is_gone && !figure.metric.name.starts_with(kServerTiming))
      section.doubts.push_back(figure.name() + " is gone from the new side");
    if (figure.metric.role != Metric::Role::kErrorRate) continue;
    const std::string name = figure.step.empty()
                                 ? figure.group.empty() ? "the run" : "the group " + figure.group
                                 : fmt::format("the step '{}'", printable(figure.step));
    if (change.before && !change.after) section.doubts.push_back(name + " is gone from the new side");
    if (figure.step.empty() && change.before.value_or(1) == 1)
      section.doubts.push_back(name + " got no valid response from the old server");
  }
  // Streams that never end have no request time, and a rate of none. A limit that names a figure still wants
  // it.
  std::erase_if(section.changes, [](const Change& change) {
    const bool is_empty = (!change.before && !change.after) ||
                          (!change.figure.is_share() && change.before == 0 && change.after == 0);
    return is_empty && (!change.limit || change.figure.weight == ComparedFigure::Weight::kMain);
  });
}

void doubt_tallied_steps(Comparison::Section& section, const RegressionLimits& limits, const Result& after) {
  for (const std::string& limit : limits.beyond_tallies(after)) {
    section.doubts.push_back(
        fmt::format("the limit {} is not measured for so many steps; name those that matter", limit));
  }
}

void compare_sizes(Comparison::Section& section, const Result& before, const Result& after) {
  if (before.traffic.valid_responses == 0 || after.traffic.valid_responses == 0) return;
  const std::uint64_t was = before.traffic.payload_received / before.traffic.valid_responses;
  const std::uint64_t is = after.traffic.payload_received / after.traffic.valid_responses;
  if (std::max(was, is) <= 2 * std::min(was, is)) return;
  const std::string sizes =
      fmt::format("{} on average, where the old had {}", format_size(is), format_size(was));
  if (is < was && !after.body_checked) {
    section.doubts.push_back(
        fmt::format("the new responses have {}; check their content, as with --expect_body_contains, to show "
                    "that they are right",
                    sizes));
  } else {
    section.notes.push_back("The new responses have " + sizes);
  }
}

void Comparison::conclude(const std::string& advice) {
  std::vector<std::string> failures;
  std::vector<std::string> doubts;
  std::vector<std::string> shown;
  std::multimap<double, std::string, std::greater<>> hidden;
  bool is_imprecise = false;
  for (const Section& section : sections) {
    const std::string place = section.label.empty() ? "" : " at " + section.label;
    for (const std::string& failure : section.failures) failures.push_back(failure + place);
    for (const std::string& doubt : section.doubts) doubts.push_back(doubt + place);
    for (const Change& change : section.changes) {
      const std::string name = change.figure.name() + place;
      const Standing standing = change.standing();
      if (standing == Standing::kPast) failures.push_back(describe_past(change, name));
      if (standing == Standing::kUnsure) doubts.push_back(describe_worst_case(change, name));
      if (standing == Standing::kWithin)
        shown.push_back(fmt::format("{} within {}", name, size_of(change, *change.limit)));
      is_imprecise = is_imprecise || standing == Standing::kUnsure;
      const bool is_open =
          standing == Standing::kUnlimited && change.figure.weight != ComparedFigure::Weight::kShown;
      if (is_open && change.change && !change.figure.is_share() && change.most_worsening() > 0)
        hidden.emplace(std::isfinite(change.most_worsening()) ? change.most_worsening() : 0,
                       describe_worst_case(change, name));
    }
  }
  if (shown.empty() && doubts.empty()) doubts.emplace_back("no figure was measured on both sides");
  outcome = !failures.empty() ? Outcome::kFailed
            : !doubts.empty() ? Outcome::kInconclusive
                              : Outcome::kPassed;
  summary = {outcome == Outcome::kFailed         ? "FAILED: " + listed(failures)
             : outcome == Outcome::kInconclusive ? "INCONCLUSIVE: " + listed(doubts)
                                                 : "PASSED: " + listed(shown)};
  if (outcome == Outcome::kInconclusive && is_imprecise) summary.push_back(advice);
  if (outcome != Outcome::kPassed || hidden.empty()) return;
  std::vector<std::string> others;
  for (const auto& [size, text] : hidden) others.push_back(text);
  summary.push_back("Of the figures that have no limit, " + listed(others) + ".");
}

}  // namespace hello::stats
