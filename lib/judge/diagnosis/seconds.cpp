// What a run's seconds show. The declarations are in diagnosis.hpp.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "base/text.hpp"
#include "base/units.hpp"
#include "judge/diagnosis/diagnosis.hpp"
#include "judge/ramp.hpp"

namespace hello::stats {
namespace {

/// Fewer could rise one after another by chance.
constexpr std::size_t kFewestForGrowth = 6;
constexpr std::size_t kMostForGrowth = 12;

std::vector<const Interval*> whole_seconds(const Result& result) {
  std::vector<const Interval*> seconds;
  for (const Interval& each : result.intervals) {
    if (each.is_whole_measured_second()) seconds.push_back(&each);
  }
  return seconds;
}

/// The median latency in each of a few stretches of equal length. Empty if one has too few requests.
std::vector<Duration> medians_of_stretches(const std::vector<const Interval*>& seconds) {
  const std::size_t count = std::min(seconds.size(), kMostForGrowth);
  std::vector<Duration> medians;
  for (std::size_t stretch = 0; stretch < count; ++stretch) {
    Histogram latency;
    for (std::size_t i = stretch * seconds.size() / count; i < (stretch + 1) * seconds.size() / count; ++i)
      latency.add(seconds[i]->latency.unpack());
    if (latency.count() < 10) return {};
    medians.push_back(*latency.percentile(50));
  }
  return medians;
}

}  // namespace

std::string describe_onset_of_failures(const Result& result) {
  const auto main =
      std::ranges::max_element(result.errors, {}, [](const auto& each) { return each.second.count; });
  if (main == result.errors.end() || !main->second.request) return {};
  const auto& [cause, failures] = *main;
  // A request that times out fails long after the trouble began.
  const double onset = to_seconds(failures.request->at - result.started_at);
  if (onset < 1) return {};
  double ended = 0;
  double failed = 0;
  for (const Interval* each : whole_seconds(result)) {
    if (each->start < failures.first_at) continue;
    ended += static_cast<double>(each->valid + each->failed);
    if (each->errors.contains(cause)) failed += static_cast<double>(each->errors.at(cause));
  }
  if (failed < 10 || failed < 0.8 * ended) return {};
  const int status = failures.request->status;
  const bool is_by_status = cause == "status" && result.statuses.contains(status) &&
                            10 * result.statuses.at(status) >= 9 * failures.count;
  return fmt::format("From {:.1f} s on, {} of the requests failed with {}{}.", onset,
                     format_percent(failed / ended),
                     is_by_status ? fmt::format("status {}", status) : fmt::format("'{}'", printable(cause)),
                     is_by_status && status == 401 ? ", as when a login has expired" : "");
}

std::string describe_knee(const Result& result) {
  const std::optional<Ramp> ramp = find_ramp(result);
  if (!ramp || !ramp->knee) return {};
  const Ramp::Second& last = ramp->seconds[*ramp->knee];
  const double highest = std::ranges::max(ramp->seconds, {}, &Ramp::Second::rate).rate;
  const Histogram& service = result.service_time;
  const bool server_kept_pace =
      service.count() > 0 && *service.percentile(90) < *service.percentile(5) * 3 / 2;
  return fmt::format(
      "The rate followed the load up to {} {}, at {:.0f} s, and never rose above {}/s.{}",
      format_figure(last.load), ramp->is_of_users ? "users" : "requests/s",
      last.interval->start + last.interval->seconds, format_figure(highest),
      server_kept_pace ? " The server answered as quickly as before, so try more connections." : "");
}

std::string describe_cpu_limit(const Result& result) {
  std::vector<double> cores;
  for (const Interval* each : whole_seconds(result)) {
    if (each->server_cores) cores.push_back(*each->server_cores);
  }
  if (cores.size() < 3) return {};
  // A limit shows as a plateau at a whole number of cores, which nothing rises above.
  const double limit = std::max(1.0, std::round(std::ranges::max(cores)));
  const auto at_limit =
      std::ranges::count_if(cores, [&](double each) { return each > limit - 0.05 - 0.02 * limit; });
  const bool kept_up =
      result.open_loop && result.send_delay.percentile(99) < result.service_time.percentile(50) &&
      result.service_time.percentile(50) < 5 * result.service_time.min().value_or(Duration());
  if (std::ranges::max(cores) > limit + 0.1 || at_limit < 3 || 3 * at_limit < std::ssize(cores) || kept_up)
    return {};
  return fmt::format(
      "The server used all of {} in {} of {} seconds, and never more, so its CPU is the likely limit.",
      limit == 1 ? "one core" : fmt::format("{} cores", limit), at_limit, cores.size());
}

std::string describe_growth(const Result& result) {
  const std::vector<Duration> medians = medians_of_stretches(whole_seconds(result));
  if (medians.size() < kFewestForGrowth || medians.back() < 2 * medians.front()) return {};
  // One step up is no growth, however high it is.
  const Duration least_rise = (medians.back() - medians.front()) / (5 * std::ssize(medians));
  std::size_t rises = 0;
  for (std::size_t i = 1; i < medians.size(); ++i) {
    if (medians[i] < medians[i - 1] - 2 * least_rise) return {};
    rises += medians[i] > medians[i - 1] + least_rise ? 1 : 0;
  }
  if (5 * rises < 4 * (medians.size() - 1)) return {};
  const bool load_rose = result.config.contains("stages") || result.config.contains("user_stages");
  return fmt::format("Latency grew {}, from a median of {} to {}.",
                     load_rose ? "steadily as the load rose" : "steadily through the run",
                     format_duration(medians.front()), format_duration(medians.back()));
}

}  // namespace hello::stats
