#pragma once

#include <string>
#include <vector>

namespace hello::report {

struct Tick {
  double value = 0;
  std::string label;
};

struct Axis {
  std::string label;  ///< With the unit.
  double low = 0;
  double high = 1;
  bool logarithmic = false;
  std::vector<Tick> ticks;  ///< In rising order.

  /// Where a value lies: 0 at `low`, 1 at `high`, and never beyond them.
  double position(double value) const;
};

/// Covers the values with round ticks. It starts at zero, or is logarithmic if `may_be_logarithmic` and they
/// span more than a factor of 50.
Axis value_axis(std::string label, const std::vector<double>& values, bool may_be_logarithmic = true);

/// From exactly `low` to `high`, with round ticks between them.
Axis range_axis(std::string label, double low, double high);

/// With just these ticks and a margin around them, logarithmic if that spaces them more evenly.
Axis tick_axis(std::string label, std::vector<Tick> ticks);

}  // namespace hello::report
