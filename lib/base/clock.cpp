#include "base/clock.hpp"

#include <fmt/compile.h>

#include <algorithm>

#include "base/text.hpp"

namespace hello {
namespace {

namespace chrono = std::chrono;

/// In `pattern`, `d` is any digit and a letter matches in either case.
bool has_shape(std::string_view text, std::string_view pattern) {
  return std::equal(text.begin(), text.end(), pattern.begin(), pattern.end(), [](char c, char wanted) {
    if (wanted == 'd') return is_digit(c);
    return c == wanted || (wanted == 'T' && (c == 't' || c == ' ')) || (wanted == 'Z' && c == 'z');
  });
}

int number(std::string_view text, std::size_t at, std::size_t digits) {
  int value = 0;
  for (const char c : text.substr(at, digits)) value = value * 10 + (c - '0');
  return value;
}

std::optional<chrono::minutes> parse_zone(std::string_view zone) {
  if (has_shape(zone, "Z")) return chrono::minutes(0);
  if (!has_shape(zone, "+dd:dd") && !has_shape(zone, "-dd:dd")) return std::nullopt;
  if (number(zone, 1, 2) > 23 || number(zone, 4, 2) > 59) return std::nullopt;
  const chrono::minutes offset(number(zone, 1, 2) * 60 + number(zone, 4, 2));
  return zone[0] == '+' ? offset : -offset;
}

}  // namespace

void append_rfc3339(std::string& out, WallTime time) {
  const auto midnight = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(midnight);
  const chrono::hh_mm_ss clock(chrono::floor<chrono::microseconds>(time - midnight));
  char text[64];
  char* end =
      fmt::format_to(text, FMT_COMPILE("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:06}Z"), int(date.year()),
                     unsigned(date.month()), unsigned(date.day()), clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count(), clock.subseconds().count());
  out.append(text, end - text);
}

std::string format_rfc3339(WallTime time) {
  std::string text;
  append_rfc3339(text, time);
  return text;
}

std::optional<WallTime> parse_rfc3339(std::string_view text) {
  if (!has_shape(text.substr(0, 19), "dddd-dd-ddTdd:dd:dd")) return std::nullopt;
  const int year = number(text, 0, 4);
  const auto date = chrono::year(year) / number(text, 5, 2) / number(text, 8, 2);
  const int hour = number(text, 11, 2);
  const int minute = number(text, 14, 2);
  const int second = number(text, 17, 2);
  if (!date.ok() || year < 1970 || year > 2200 || hour > 23 || minute > 59 || second > 60)
    return std::nullopt;

  std::string_view rest = text.substr(19);
  Duration fraction{};
  if (rest.size() > 1 && rest[0] == '.' && is_digit(rest[1])) {
    rest.remove_prefix(1);
    for (Duration place = chrono::milliseconds(100); !rest.empty() && is_digit(rest[0]); place /= 10) {
      fraction += place * (rest[0] - '0');
      rest.remove_prefix(1);
    }
  }
  const auto zone = parse_zone(rest);
  if (!zone) return std::nullopt;
  return chrono::sys_days(date) + chrono::seconds(hour * 3600 + minute * 60 + second) + fraction - *zone;
}

}  // namespace hello
