#include "workloads/http/response_clues.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "base/text.hpp"

namespace hello::load {
namespace {

constexpr std::size_t kLongestId = 100;
constexpr std::size_t kLongestTimingName = 40;
constexpr std::size_t kLongestTimings = 8192;

/// As a threshold spells it.
char spelled(char c) {
  c = to_lower(c);
  return is_digit(c) || (c >= 'a' && c <= 'z') ? c : '_';
}

bool is_same_spelling(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, spelled, spelled);
}

/// Like `take_until`, but a separator inside a quoted string is text.
std::string_view take_outside_quotes(std::string_view& text, char separator) {
  std::size_t end = 0;
  for (bool is_quoted = false; end < text.size() && (is_quoted || text[end] != separator); ++end) {
    if (text[end] == '"') is_quoted = !is_quoted;
    if (text[end] == '\\' && is_quoted) ++end;
  }
  const std::string_view piece = text.substr(0, end);
  text.remove_prefix(std::min(text.size(), end + 1));
  return trim(piece);
}

/// The first `dur`, which is in milliseconds.
std::optional<Duration> duration_among(std::string_view parameters) {
  while (!parameters.empty()) {
    std::string_view value = take_outside_quotes(parameters, ';');
    if (!iequals(trim(take_until(value, '=')), "dur")) continue;
    value = trim(value);
    if (value.size() >= 2 && value.front() == '"') value = value.substr(1, value.size() - 2);
    const std::optional<double> ms = to_double(value);
    return ms && *ms >= 0 && *ms < 1e9 ? std::optional(from_seconds(*ms / 1000)) : std::nullopt;
  }
  return std::nullopt;
}

/// Null if there are too many names.
stats::Figure* timing_figure(stats::Figures& figures, std::string_view name) {
  std::size_t known = 0;
  for (stats::Figure& figure : figures) {
    if (!figure.is_servers_own()) continue;
    if (is_same_spelling(std::string_view(figure.name).substr(stats::kServerTiming.size()), name))
      return &figure;
    ++known;
  }
  if (known == ResponseClues::kMostNames) return nullptr;
  std::string plain;
  std::ranges::transform(name, std::back_inserter(plain), spelled);
  return &figures.emplace_back(stats::Figure{std::string(stats::kServerTiming) + plain, "Server: " + plain});
}

}  // namespace

void ResponseClues::on_field(std::string_view name, std::string_view value) {
  if (iequals(name, kServerTiming)) {
    if (server_timing.size() < kLongestTimings) server_timing.append(value) += ',';
    return;
  }
  const auto ends_in = [name](std::string_view end) {
    return name.size() >= end.size() && iequals(name.substr(name.size() - end.size()), end);
  };
  if (ends_in("request-id") || ends_in("requestid") ||
      (id.empty() && (ends_in("correlation-id") || ends_in("trace-id") || iequals(name, "cf-ray"))))
    id = value.substr(0, kLongestId);
}

void ResponseClues::record_timings(Recorder& recorder, bool is_valid) const {
  // A name that comes twice in one response, as for two queries, counts with its sum.
  using Timing = std::pair<std::string_view, Duration>;
  boost::container::small_vector<Timing, 8> timings;
  for (std::string_view rest = std::string_view(server_timing).substr(0, kLongestTimings); !rest.empty();) {
    std::string_view parameters = take_outside_quotes(rest, ',');
    const std::string_view name = trim(take_until(parameters, ';')).substr(0, kLongestTimingName);
    const std::optional<Duration> time = duration_among(parameters);
    if (name.empty() || !time) continue;
    const auto same = std::ranges::find_if(
        timings, [&](const Timing& earlier) { return is_same_spelling(earlier.first, name); });
    (same != timings.end() ? *same : timings.emplace_back(name, Duration())).second += *time;
  }
  for (const auto& [name, time] : timings) {
    if (stats::Figure* figure = timing_figure(recorder.figures(), name)) {
      (is_valid ? figure->times : figure->cut_off).record(time);
    } else if (!recorder.has_warned("server_timing_names")) {
      recorder.warn({"server_timing_names",
                     fmt::format("Server-Timing had more than {} names, and the later ones were left out",
                                 kMostNames)});
    }
  }
}

}  // namespace hello::load
