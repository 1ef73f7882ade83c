#include "engine/readings.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>

#include "base/text.hpp"

namespace hello::load {

std::optional<Span> Readings::covered(const Span& span) const {
  if (readings_.empty()) return std::nullopt;
  const Span part{std::max(span.start, readings_.front().time), std::min(span.end, readings_.back().time)};
  return part.start < part.end ? std::optional(part) : std::nullopt;
}

double Readings::at(TimePoint time) const {
  const auto after = std::ranges::lower_bound(readings_, time, {}, &Point::time);
  if (after->time == time) return after->value;
  const Point& before = after[-1];
  return std::lerp(before.value, after->value,
                   to_seconds(time - before.time) / to_seconds(after->time - before.time));
}

std::optional<double> Readings::at_end_of(const Span& span) const {
  const std::optional<Span> part = covered(span);
  return part ? std::optional(at(part->end)) : std::nullopt;
}

std::optional<double> Readings::growth_in(const Span& span) const {
  const std::optional<Span> part = covered(span);
  if (!part || at(part->end) < at(part->start)) return std::nullopt;
  return (at(part->end) - at(part->start)) / to_seconds(part->end - part->start);
}

std::optional<double> count_tcp_retransmissions() {
  // Each protocol has a line of names and then a line of values.
  std::ifstream file("/proc/net/snmp");
  for (std::string names, values; std::getline(file, names) && std::getline(file, values);) {
    if (!names.starts_with("Tcp:")) continue;
    for (std::string_view name = names, value = values; !name.empty(); take_until(value, ' ')) {
      if (take_until(name, ' ') == "RetransSegs") return to_double(take_until(value, ' '));
    }
  }
  return std::nullopt;
}

}  // namespace hello::load
