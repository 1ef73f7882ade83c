#include "report/chart.hpp"

#include <algorithm>
#include <cmath>

#include "base/units.hpp"

namespace hello::report {
namespace {

constexpr double kSmallest = 1e-9;

/// 1, 2 or 5 times a power of ten, which cuts `span` into at most `pieces`.
double round_step(double span, double pieces) {
  const double rough = std::max(span, kSmallest) / pieces;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  return power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
}

Tick tick(double value, double step) {
  return {value, format_number(value, static_cast<int>(std::max(0.0, std::ceil(-std::log10(step) - 1e-9))))};
}

std::vector<Tick> ticks_between(double low, double high, double step) {
  std::vector<Tick> ticks;
  const double first = std::ceil(low / step - 1e-9);
  for (int i = 0; i < 12 && (first + i) * step <= high + step * 1e-9; ++i)
    ticks.push_back(tick((first + i) * step, step));
  return ticks;
}

Axis logarithmic_axis(std::string label, double least, double most) {
  const auto first = static_cast<int>(std::floor(std::log10(least)));
  const auto last = static_cast<int>(std::ceil(std::log10(most)));
  // Half a decade may do at either end, which leaves less of the chart empty.
  const double low = std::pow(10, first) * (least >= 5 * std::pow(10, first) ? 5 : 1);
  const double high = std::pow(10, last) / (most <= 0.15 * std::pow(10, last) ? 5 : 1);
  Axis axis{std::move(label) + ", log scale", low, high, true};
  for (int exponent = first; exponent <= last; exponent += 1 + (last - first) / 9) {
    const double value = std::pow(10, exponent);
    if (value >= low && value <= high) axis.ticks.push_back(tick(value, value));
  }
  return axis;
}

double narrowest_gap(const Axis& axis) {
  double gap = 1;
  for (std::size_t i = 1; i < axis.ticks.size(); ++i) {
    gap = std::min(gap, axis.position(axis.ticks[i].value) - axis.position(axis.ticks[i - 1].value));
  }
  return gap;
}

}  // namespace

double Axis::position(double value) const {
  if (!(high > low)) return 0.5;
  value = std::clamp(value, low, high);
  return logarithmic ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
}

Axis value_axis(std::string label, const std::vector<double>& values, bool may_be_logarithmic) {
  const double least = values.empty() ? 0 : std::ranges::min(values);
  const double most = values.empty() ? 0 : std::ranges::max(values);
  if (may_be_logarithmic && least > kSmallest && most > 50 * least)
    return logarithmic_axis(std::move(label), least, most);
  const double top = most > kSmallest ? most * 1.03 : 1;
  const double step = round_step(top, 6);
  const double high = std::ceil(top / step) * step;
  return {std::move(label), 0, high, false, ticks_between(0, high, step)};
}

Axis range_axis(std::string label, double low, double high) {
  return {std::move(label), low, high, false, ticks_between(low, high, round_step(high - low, 8))};
}

Axis tick_axis(std::string label, std::vector<Tick> ticks) {
  std::ranges::stable_sort(ticks, {}, &Tick::value);
  const double least = ticks.front().value;
  const double most = ticks.back().value;
  const double margin = (most - least) * 0.05;
  Axis linear{label, least - margin, most + margin, false, ticks};
  if (least <= kSmallest || most < 8 * least) return linear;
  const double factor = std::pow(most / least, 0.05);
  Axis logarithmic{std::move(label) + ", log scale", least / factor, most * factor, true, std::move(ticks)};
  return narrowest_gap(logarithmic) > 1.2 * narrowest_gap(linear) ? logarithmic : linear;
}

}  // namespace hello::report
