#include "live/view.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/text.hpp"
#include "base/units.hpp"
#include "judge/metric.hpp"
#include "report/wording.hpp"

namespace hello::live {
namespace {

constexpr std::size_t kLongestLogLine = 1000;

/// `12 s` or `5 min 03 s`.
std::string elapsed_text(double seconds) {
  const auto whole = static_cast<std::uint64_t>(seconds);
  if (whole < 120) return fmt::format("{} s", whole);
  return whole % 60 == 0 ? fmt::format("{} min", whole / 60)
                         : fmt::format("{} min {:02} s", whole / 60, whole % 60);
}

}  // namespace

std::string place_text(const Subject& subject) {
  std::string text;
  if (subject.shard.count > 1) text = fmt::format("shard {}/{}", subject.shard.rank, subject.shard.count);
  if (!subject.group.empty()) text = report::joined({text, "group " + subject.group});
  if (subject.search_run == 0) return text;
  text = report::joined({text, fmt::format("search run {}", subject.search_run)});
  if (subject.asked_user_rate)
    return fmt::format("{} at {} new users/s", text, stats::format_figure(*subject.asked_user_rate));
  return subject.asked_rate ? text + " at " + report::rate_text(subject.asked_rate) : text;
}

std::string phase_text(const stats::Progress& progress) {
  const std::string text = fmt::format("{} {}", progress.phase, elapsed_text(progress.seconds));
  return progress.planned_seconds ? text + " of " + elapsed_text(std::ceil(*progress.planned_seconds)) : text;
}

std::string percent_text(double fraction_done) {
  return fmt::format("{}%", static_cast<int>(fraction_done * 100));
}

std::string failed_text(const stats::RequestCounts& requests) {
  std::string text = format_count(requests.failed) + " failed";
  if (requests.unfinished != 0) text += ", " + format_count(requests.unfinished) + " unfinished";
  if (requests.unsent != 0) text += ", " + format_count(requests.unsent) + " never sent";
  if (requests.not_valid() == 0) return text;
  const auto not_valid = static_cast<double>(requests.not_valid());
  return fmt::format("{} ({})", text,
                     stats::format_percent(not_valid / (not_valid + static_cast<double>(requests.valid))));
}

std::string failure_text(const stats::Progress::Failure& failure) {
  return failure.step.empty() ? failure.cause : failure.cause + " in " + failure.step;
}

std::string log_line(const Snapshot& snapshot) {
  const stats::Progress& progress = snapshot.progress;
  std::string line = report::joined({place_text(snapshot.subject), phase_text(progress)});
  if (progress.fraction_done) line += " (" + percent_text(*progress.fraction_done) + ")";
  line +=
      fmt::format(": {} valid, {}", format_count(progress.requests.valid), failed_text(progress.requests));
  const stats::Progress::Rates& recent = progress.last_ten_seconds;
  if (recent.rate) line += ", " + report::rate_text(recent.rate);
  if (const stats::Figure* count = progress.main_count(); count != nullptr && recent.rate)
    line += fmt::format(", {} {}/s", stats::format_figure(*recent.rate_of(*count)), count->name);
  if (recent.p50)
    line += fmt::format(", p50 {}, p99 {}", format_duration(*recent.p50), format_duration(*recent.p99));
  if (progress.users) line += ", " + report::counted(*progress.users, "user");
  const auto& failure = progress.latest_failure;
  if (failure && progress.time - failure->time <= std::chrono::seconds(10))
    line += fmt::format("; latest failure: {}, got {}", failure_text(*failure), failure->got);
  return printable(line, kLongestLogLine);
}

}  // namespace hello::live
