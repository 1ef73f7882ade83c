#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/clock.hpp"

// Quantities as people type and read them. Every parser throws a UsageError that says what it accepts.

namespace hello {

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;

/// `500ms`, `30s`, `1m30s`. A number with no unit is seconds. At most a year.
Duration parse_duration(std::string_view text);

/// The same, but not zero.
Duration parse_positive_duration(std::string_view text);

/// The same, but a number with no unit is milliseconds.
Duration parse_lag(std::string_view text);

/// Bytes: `2000`, `16KiB`, `1MB`.
std::uint64_t parse_size(std::string_view text);

/// Bits (per second, for a link's rate): `32kbit`, `10mbit`, `1gbit`.
std::uint64_t parse_bits(std::string_view text);

/// A whole number: `10000`, `10k`, `1e6`.
std::uint64_t parse_count(std::string_view text);

/// Requests per second: `0.5`, `10k`, `100/s`.
double parse_rate(std::string_view text);

/// From 0 to 1: `0.05` or `5%`.
double parse_fraction(std::string_view text);

/// Parsers like `parse_count` and `parse_size` that also refuse a value outside a range.
std::function<std::uint64_t(std::string_view)> count_between(std::uint64_t least, std::uint64_t most);
std::function<std::uint64_t(std::string_view)> size_between(std::uint64_t least, std::uint64_t most);

/// Three significant digits: `50.2 ms`, `1.50 s`.
std::string format_duration(Duration duration);

/// `2,000 B`, `16 KiB`, `11.3 MiB`.
std::string format_size(std::uint64_t bytes);

/// With thousands separators: `12,345.68`.
std::string format_number(double value, int decimals = 0);
inline std::string format_count(std::uint64_t count) {
  return format_number(static_cast<double>(count));
}

}  // namespace hello
