#include "report/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "judge/metric.hpp"

namespace hello::report {

std::string joined(std::vector<std::string> parts, std::string_view separator) {
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string title_line(const std::string& title) {
  return title.empty() ? "" : printable(title) + "\n";
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string date_text(WallTime time) {
  return format_rfc3339(time).substr(0, 19).replace(10, 1, " ") + " UTC";
}

std::string clock_text(WallTime time, std::size_t decimals) {
  return format_rfc3339(time).substr(11, decimals == 0 ? 8 : 9 + decimals);
}

std::string duration_text(std::optional<Duration> duration) {
  return duration ? format_duration(*duration) : "n/a";
}

std::vector<std::string> names_of(const stats::Varied& varied) {
  std::vector<std::string> names;
  for (const auto& [name, value] : varied) names.push_back(name);
  return names;
}

std::string varied_text(const stats::Varied& varied) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : varied) parts.push_back(fmt::format("{}={}", name, value));
  return joined(std::move(parts));
}

std::string bottleneck_text(const std::string& bottleneck) {
  if (bottleneck == "connections") return "too few connections";
  return bottleneck == "rate" ? "none at this rate" : bottleneck;
}

std::string rate_text(std::optional<double> rate) {
  return rate ? stats::format_figure(*rate) + "/s" : "n/a";
}

}  // namespace hello::report
