#include "base/units.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <initializer_list>
#include <optional>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello {
namespace {

struct Quantity {
  double number;
  std::string_view unit;
};

struct Unit {
  std::string_view name;
  double factor;
};

constexpr double kLargestExactInteger = 9e15;

[[noreturn]] void refuse(std::string_view text, std::string_view reason) {
  throw UsageError(fmt::format("'{}' {}", printable(text), reason));
}

/// Removes a non-negative number and the letters after it from the front of `text`.
std::optional<Quantity> take_quantity(std::string_view& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || !std::isfinite(number) || std::signbit(number)) return std::nullopt;
  text.remove_prefix(end - text.data());
  const std::string_view unit = text.substr(0, text.find_first_of("0123456789."));
  text.remove_prefix(unit.size());
  return Quantity{number, trim(unit)};
}

std::optional<Quantity> only_quantity(std::string_view text) {
  text = trim(text);
  const auto quantity = take_quantity(text);
  return text.empty() ? quantity : std::nullopt;
}

std::optional<double> scale(const std::optional<Quantity>& quantity, std::initializer_list<Unit> units) {
  if (!quantity) return std::nullopt;
  for (const Unit& unit : units) {
    if (iequals(unit.name, quantity->unit)) return quantity->number * unit.factor;
  }
  return std::nullopt;
}

std::uint64_t whole(std::string_view text, double value) {
  if (value > kLargestExactInteger) refuse(text, "is too large");
  if (std::abs(value - std::round(value)) > 1e-6) refuse(text, "is not a whole number");
  return static_cast<std::uint64_t>(std::round(value));
}

int decimals_for_three_digits(double value) {
  return value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
}

Duration parse_time(std::string_view text, double bare_unit_seconds) {
  std::string_view rest = trim(text);
  double seconds = 0;
  bool first = true;
  do {
    const auto quantity = take_quantity(rest);
    const bool bare = quantity && quantity->unit.empty() && first && rest.empty();
    const auto part = bare ? quantity->number * bare_unit_seconds
                           : scale(quantity, {{"ns", 1e-9},
                                              {"us", 1e-6},
                                              {"µs", 1e-6},
                                              {"ms", 1e-3},
                                              {"s", 1},
                                              {"sec", 1},
                                              {"m", 60},
                                              {"min", 60},
                                              {"h", 3600}});
    if (!part) refuse(text, "is not a duration; write it like 500ms, 30s or 2m");
    seconds += *part;
    first = false;
  } while (!rest.empty());
  if (seconds > 366 * 86400.0) refuse(text, "is too long; the limit is a year");
  return from_seconds(seconds);
}

}  // namespace

Duration parse_duration(std::string_view text) {
  return parse_time(text, 1);
}

Duration parse_positive_duration(std::string_view text) {
  const Duration duration = parse_duration(text);
  if (duration == Duration::zero()) refuse(text, "must be more than zero");
  return duration;
}

Duration parse_lag(std::string_view text) {
  return parse_time(text, 1e-3);
}

std::uint64_t parse_size(std::string_view text) {
  const auto quantity = only_quantity(text);
  if (quantity) {
    const std::string_view unit = quantity->unit;
    const bool prefixed = !unit.empty() && std::string_view("kKmMgG").find(unit[0]) != std::string_view::npos;
    const auto prefix = static_cast<char>(prefixed ? to_lower(unit[0]) - ('a' - 'A') : ' ');
    // "Mb" is the usual symbol for megabits; "mb" and "MB" are how people type megabytes.
    const bool could_be_bits = unit.size() == 2 && unit[0] == prefix && unit[1] == 'b';
    if (prefixed && (unit.size() == 1 || could_be_bits)) {
      refuse(text,
             fmt::format("has two readings; write {0}{1}B (powers of 1000) or {0}{1}iB (powers of 1024)",
                         quantity->number, prefix));
    }
  }
  const auto bytes = scale(quantity, {{"", 1},
                                      {"b", 1},
                                      {"kb", 1e3},
                                      {"mb", 1e6},
                                      {"gb", 1e9},
                                      {"kib", 0x1p10},
                                      {"mib", 0x1p20},
                                      {"gib", 0x1p30}});
  if (!bytes) refuse(text, "is not a size; write it like 2000, 16KiB or 1MB");
  return whole(text, quantity->unit.size() > 1 ? std::round(*bytes) : *bytes);
}

std::uint64_t parse_bits(std::string_view text) {
  const auto quantity = only_quantity(text);
  if (scale(quantity, {{"kbps", 1}, {"mbps", 1}, {"gbps", 1}, {"kb", 1}, {"mb", 1}, {"gb", 1}})) {
    refuse(text, fmt::format("has two readings; write {0}{2}bit if it counts bits, or {1}{2}bit if bytes",
                             quantity->number, quantity->number * 8, to_lower(quantity->unit[0])));
  }
  const auto bits = scale(quantity, {{"bit", 1},
                                     {"kbit", 1e3},
                                     {"mbit", 1e6},
                                     {"gbit", 1e9},
                                     {"kbit/s", 1e3},
                                     {"mbit/s", 1e6},
                                     {"gbit/s", 1e9}});
  if (!bits) refuse(text, "is not a number of bits; write it like 32kbit, 10mbit or 1gbit");
  return whole(text, std::round(*bits));
}

std::uint64_t parse_count(std::string_view text) {
  const auto count = scale(only_quantity(text), {{"", 1}, {"k", 1e3}, {"m", 1e6}});
  if (!count) refuse(text, "is not a count; write it like 10000 or 10k");
  return whole(text, *count);
}

double parse_rate(std::string_view text) {
  const auto rate = scale(only_quantity(text), {{"", 1}, {"/s", 1}, {"k", 1e3}, {"k/s", 1e3}});
  if (!rate) refuse(text, "is not a rate; write requests per second, like 500 or 10k");
  if (*rate > 1e8) refuse(text, "is too high; the limit is 100,000,000 a second");
  return *rate;
}

double parse_fraction(std::string_view text) {
  const auto fraction = scale(only_quantity(text), {{"", 1}, {"%", 0.01}});
  if (!fraction || *fraction > 1) refuse(text, "is not a fraction from 0 to 1; write it like 0.05 or 5%");
  return *fraction;
}

std::function<std::uint64_t(std::string_view)> count_between(std::uint64_t least, std::uint64_t most) {
  return [=](std::string_view text) {
    const std::uint64_t count = parse_count(text);
    if (count < least || count > most) refuse(text, fmt::format("is not from {} to {}", least, most));
    return count;
  };
}

std::function<std::uint64_t(std::string_view)> size_between(std::uint64_t least, std::uint64_t most) {
  return [=](std::string_view text) {
    const std::uint64_t size = parse_size(text);
    if (size < least || size > most)
      refuse(text, fmt::format("is not from {} to {}", format_size(least), format_size(most)));
    return size;
  };
}

std::string format_duration(Duration duration) {
  const double seconds = to_seconds(duration);
  if (seconds >= 0.9995) return fmt::format("{:.{}f} s", seconds, decimals_for_three_digits(seconds));
  const double milliseconds = seconds * 1e3;
  const int decimals = milliseconds < 0.9995 ? 3 : decimals_for_three_digits(milliseconds);
  return fmt::format("{:.{}f} ms", milliseconds, decimals);
}

std::string format_size(std::uint64_t bytes) {
  auto value = static_cast<double>(bytes);
  if (bytes == 0 || (bytes < 100'000 && bytes % kKiB != 0)) return format_number(value) + " B";
  std::string_view unit;
  for (const std::string_view larger : {"KiB", "MiB", "GiB", "TiB"}) {
    unit = larger;
    value /= 1024;
    if (value < 1024) break;
  }
  return fmt::format("{:.{}f} {}", value, value == std::floor(value) ? 0 : decimals_for_three_digits(value),
                     unit);
}

std::string format_number(double value, int decimals) {
  std::string text = fmt::format("{:.{}f}", value, decimals);
  const std::size_t first_digit = text.starts_with('-') ? 1 : 0;
  for (std::size_t at = std::min(text.find('.'), text.size()); at > first_digit + 3; at -= 3) {
    text.insert(at - 3, 1, ',');
  }
  return text;
}

}  // namespace hello
