#include "http/client/cookie_jar.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace hello::http {
namespace {

using namespace std::chrono;

/// Removes and returns a number of `least` to `most` digits from the start of `text`.
std::optional<int> take_number(std::string_view& text, std::size_t least, std::size_t most) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  if (digits.size() < least || digits.size() > most) return std::nullopt;
  text.remove_prefix(digits.size());
  return static_cast<int>(*to_unsigned(digits));
}

std::optional<int> leading_number(std::string_view text, std::size_t least, std::size_t most) {
  return take_number(text, least, most);
}

std::optional<seconds> time_of_day(std::string_view token) {
  int total = 0;
  for (const int limit : {24, 60, 60}) {
    const std::optional<int> part = take_number(token, 1, 2);
    if (!part || *part >= limit) return std::nullopt;
    total = total * 60 + *part;
    if (token.starts_with(':')) token.remove_prefix(1);
  }
  return seconds(total);
}

std::optional<int> month_named(std::string_view token) {
  constexpr std::string_view kMonths = "janfebmaraprmayjunjulaugsepoctnovdec";
  for (int number = 1; number <= 12; ++number) {
    if (iequals(token.substr(0, 3), kMonths.substr(3 * (number - 1), 3))) return number;
  }
  return std::nullopt;
}

bool is_date_delimiter(char c) {
  return c == '\t' || (c >= ' ' && c <= '~' && c != ':' && std::isalnum(c) == 0);
}

}  // namespace

std::optional<sys_seconds> parse_cookie_date(std::string_view text) {
  std::optional<seconds> time;
  std::optional<int> day_number;
  std::optional<int> month_number;
  std::optional<int> year_number;
  const auto fills = [](auto& part, const auto& found) { return !part && (part = found).has_value(); };
  while (!text.empty()) {
    const std::string_view token(text.begin(), std::ranges::find_if(text, is_date_delimiter));
    text.remove_prefix(std::min(text.size(), token.size() + 1));
    if (fills(time, time_of_day(token)) || fills(day_number, leading_number(token, 1, 2))) continue;
    if (!fills(month_number, month_named(token))) fills(year_number, leading_number(token, 2, 4));
  }
  if (!time || !day_number || !month_number || !year_number) return std::nullopt;
  if (*year_number < 100) *year_number += *year_number < 70 ? 2000 : 1900;
  const year_month_day date = year(*year_number) / *month_number / *day_number;
  if (!date.ok() || *year_number < 1601) return std::nullopt;
  return sys_days(date) + *time;
}

}  // namespace hello::http
