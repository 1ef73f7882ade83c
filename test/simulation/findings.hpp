#pragma once

#include <string>
#include <vector>

#include "results/histogram.hpp"

namespace hello::simulation {

/// Where a true value lies. Both ends are the same, unless the evidence leaves the value open, as when two
/// events fall on the same instant.
template <typename T>
struct Range {
  Range() = default;
  Range(T value) : low(value), high(value) {}  // NOLINT(google-explicit-constructor)
  Range(T lowest, T highest) : low(lowest), high(highest) {}

  void add(T amount, bool is_certain = true) {
    if (is_certain) low += amount;
    high += amount;
  }

  T low{};
  T high{};
};

using Count = Range<std::uint64_t>;

/// The true contents of a histogram.
class Samples {
 public:
  void add(Range<Duration> value, bool is_certain = true) {
    (is_certain ? certain_ : possible_).push_back(value);
  }

  void add(const Samples& other);
  /// Adds those of `other` that are longer than `limit`. One that a histogram could round past it is
  /// possible.
  void add_above(const Samples& other, Duration limit);

  Count count() const { return {certain_.size(), certain_.size() + possible_.size()}; }

  /// The statistic `min`, `mean`, `max` or `pNN`, in milliseconds, if `count` of the samples are real. Its
  /// upper end allows for the 0.1% by which a histogram may round a percentile up.
  Range<double> statistic(const std::string& name, std::uint64_t count) const;

 private:
  std::vector<Range<Duration>> certain_;
  std::vector<Range<Duration>> possible_;
};

/// The ways in which a result differs from the truth, in words.
class Findings {
 public:
  void require(bool holds, std::string_view otherwise);
  void require(bool holds, std::uint64_t request, std::string_view otherwise);

  void compare(std::string_view figure, double reported, Range<double> truth);
  void compare_count(std::string_view figure, std::uint64_t reported, Count truth);
  void compare(const std::string& figure, const stats::Histogram& reported, const Samples& truth);

  bool empty() const { return text_.empty(); }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

}  // namespace hello::simulation
