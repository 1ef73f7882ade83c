#include "grpc/status.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"
#include "http/url.hpp"

namespace hello::http::grpc {
namespace {

constexpr std::array<std::string_view, 17> kCodeNames = {
    "OK",        "CANCELLED",      "UNKNOWN",           "INVALID_ARGUMENT",   "DEADLINE_EXCEEDED",
    "NOT_FOUND", "ALREADY_EXISTS", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION",
    "ABORTED",   "OUT_OF_RANGE",   "UNIMPLEMENTED",     "INTERNAL",           "UNAVAILABLE",
    "DATA_LOSS", "UNAUTHENTICATED"};

constexpr std::size_t kLongestShownMessage = 200;

}  // namespace

std::string describe_status(std::string_view code, std::optional<std::string_view> message) {
  std::string text = fmt::format("{} {}", kStatusField, code);
  if (const std::uint64_t number = to_unsigned(trim(code)).value_or(UINT64_MAX); number < kCodeNames.size())
    text += fmt::format(" ({})", kCodeNames[number]);
  if (message && !message->empty())
    text += fmt::format(" '{}'", percent_decoded(*message).substr(0, kLongestShownMessage));
  return text;
}

std::optional<Duration> parse_timeout(std::string_view text) {
  using namespace std::chrono_literals;
  constexpr std::pair<char, Duration> kUnits[] = {{'H', 1h},  {'M', 1min}, {'S', 1s},
                                                  {'m', 1ms}, {'u', 1us},  {'n', 1ns}};
  constexpr Duration kYear = 365 * 24h;
  if (text.size() < 2 || text.size() > 9) return std::nullopt;
  const std::optional<std::uint64_t> count = to_unsigned(text.substr(0, text.size() - 1));
  for (const auto& [letter, unit] : kUnits) {
    if (count && text.back() == letter)
      return std::min(static_cast<Duration::rep>(*count), kYear / unit) * unit;
  }
  return std::nullopt;
}

}  // namespace hello::http::grpc
