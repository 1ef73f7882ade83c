#include "findings.hpp"

#include <fmt/format.h>

#include <numeric>

namespace hello::simulation {
namespace {

/// Two ways to solve the schedule's formula may differ by this many milliseconds.
constexpr double kRounding = 2e-6;

double milliseconds(Duration duration) {
  return to_seconds(duration) * 1e3;
}

double statistic_of(std::vector<Duration> values, const std::string& name) {
  if (name == "mean")
    return milliseconds(std::reduce(values.begin(), values.end())) / static_cast<double>(values.size());
  const std::size_t percent = name == "min" ? 0 : name == "max" ? 100 : std::stoul(name.substr(1));
  const auto rank =
      static_cast<std::ptrdiff_t>(std::max<std::size_t>(1, (percent * values.size() + 99) / 100));
  std::nth_element(values.begin(), values.begin() + rank - 1, values.end());
  return milliseconds(values[rank - 1]);
}

}  // namespace

void Samples::add(const Samples& other) {
  certain_.insert(certain_.end(), other.certain_.begin(), other.certain_.end());
  possible_.insert(possible_.end(), other.possible_.begin(), other.possible_.end());
}

void Samples::add_above(const Samples& other, Duration limit) {
  for (const auto* samples : {&other.certain_, &other.possible_}) {
    for (const Range<Duration>& sample : *samples) {
      const Duration rounded = sample.high + sample.high / 1000;
      if (rounded > limit) add({sample.low, rounded}, samples == &other.certain_ && sample.low > limit);
    }
  }
}

Range<double> Samples::statistic(const std::string& name, std::uint64_t count) const {
  const auto with_ends = [&](Duration Range<Duration>::* end, auto order) {
    std::vector<Duration> values;
    values.reserve(certain_.size() + possible_.size());
    for (const Range<Duration>& sample : possible_) values.push_back(sample.*end);
    std::sort(values.begin(), values.end(), order);
    values.resize(count - certain_.size());
    for (const Range<Duration>& sample : certain_) values.push_back(sample.*end);
    return statistic_of(std::move(values), name);
  };
  return {with_ends(&Range<Duration>::low, std::less()) - kRounding,
          with_ends(&Range<Duration>::high, std::greater()) * (name[0] == 'p' ? 1.001 : 1) + kRounding};
}

void Findings::require(bool holds, std::string_view otherwise) {
  constexpr std::size_t kLongestText = 1000;
  if (!holds && text_.size() < kLongestText) text_ += fmt::format("* {}\n", otherwise);
}

void Findings::require(bool holds, std::uint64_t request, std::string_view otherwise) {
  if (!holds) require(false, fmt::format("request {} {}", request, otherwise));
}

void Findings::compare(std::string_view figure, double reported, Range<double> truth) {
  const double slack = 1e-8 * std::max(1.0, std::abs(reported));
  if (reported >= truth.low - slack && reported <= truth.high + slack) return;
  require(false, fmt::format("{} is {:.9g}, but the truth is {:.9g}{}", figure, reported, truth.low,
                             truth.high > truth.low ? fmt::format(" to {:.9g}", truth.high) : ""));
}

void Findings::compare_count(std::string_view figure, std::uint64_t reported, Count truth) {
  compare(figure, static_cast<double>(reported),
          {static_cast<double>(truth.low), static_cast<double>(truth.high)});
}

void Findings::compare(const std::string& figure, const stats::Histogram& reported, const Samples& truth) {
  const std::uint64_t count = reported.count();
  compare_count(figure + ".count", count, truth.count());
  if (count == 0 || count < truth.count().low || count > truth.count().high) return;
  const std::pair<std::string, std::optional<Duration>> statistics[] = {
      {"min", reported.min()},          {"mean", reported.mean()},        {"max", reported.max()},
      {"p50", reported.percentile(50)}, {"p90", reported.percentile(90)}, {"p99", reported.percentile(99)}};
  for (const auto& [name, value] : statistics)
    compare(fmt::format("{}.{} in ms", figure, name), milliseconds(*value), truth.statistic(name, count));
}

}  // namespace hello::simulation
