#include "live/view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/units.hpp"
#include "report/wording.hpp"

namespace hello::live {
namespace {

using Lines = std::vector<Line>;
using report::counted;
using report::duration_text;
using stats::Progress;

constexpr std::size_t kLeastColumns = 50;
constexpr std::size_t kLeastRows = 11;
constexpr std::size_t kHighestChart = 5;
constexpr std::size_t kLabelColumns = 10;

Line labelled(std::string_view label, Style style = Style::kPlain) {
  return Line(label, style).fit(kLabelColumns);
}

Line title_line(const Subject& subject, const Screen& screen) {
  const std::string place = place_text(subject);
  const Line details("  " + subject.workload + (place.empty() ? "" : ", " + place));
  Line line(subject.url, Style::kStrong);
  const std::size_t room =
      std::max(screen.columns / 3, screen.columns - std::min(screen.columns, details.width()));
  if (line.width() > room) line.fit(room);
  return line.add(details);
}

Line progress_line(const Progress& progress, const Screen& screen) {
  Line line(phase_text(progress));
  if (!progress.fraction_done) return line;
  line.fit(std::max<std::size_t>(line.width() + 2, 26));
  const std::size_t length = screen.columns - std::min(screen.columns, line.width() + 5);
  const auto done = static_cast<std::size_t>(*progress.fraction_done * static_cast<double>(length));
  for (std::size_t i = 0; i < length; ++i) {
    line.add(screen.has_unicode ? (i < done ? "█" : "░") : (i < done ? "#" : "."),
             i < done && progress.window_has_begun ? Style::kPlain : Style::kFaint);
  }
  return line.add(fmt::format("{:>5}", percent_text(*progress.fraction_done)));
}

Line counts(const stats::RequestCounts& requests) {
  return Line(format_count(requests.valid) + " valid, ")
      .add(failed_text(requests), requests.not_valid() != 0 ? Style::kFailure : Style::kPlain);
}

Line requests_line(const Progress& progress) {
  Line line = labelled("Requests").add(counts(progress.requests));
  if (!progress.window_has_begun) return line;  // The warm-up adds to no count.
  for (const stats::Figure& figure : progress.counts)
    line.add(fmt::format("{} {} {}", &figure == &progress.counts.front() ? ";" : ",",
                         format_count(figure.count), figure.name));
  return line;
}

Line users_line(const Progress& progress) {
  const std::string connections = counted(progress.connections, "connection");
  if (!progress.users) return labelled("Open").add(connections);
  Line line = labelled("Users").add(format_count(*progress.users) + " on " + connections);
  if (!progress.rounds || !progress.window_has_begun) return line;
  return line.add(fmt::format("; {} completed, {} failed", counted(progress.rounds->completed, "round"),
                              format_count(progress.rounds->failed)));
}

Lines failure_lines(const Progress& progress) {
  if (!progress.latest_failure) return {};
  const Progress::Failure& failure = *progress.latest_failure;
  const auto age = std::chrono::floor<std::chrono::seconds>(progress.time - failure.time).count();
  return {labelled("Failure", Style::kFailure)
              .add(failure_text(failure), Style::kFailure)
              .add(age < 1 ? ", just now: " : fmt::format(", {} s ago: ", age))
              .add(failure.url),
          labelled(" expected").add(failure.expected), labelled(" got").add(failure.got)};
}

/// The positions of `count` steps, in order. Those with the most failures are chosen first, then the slowest.
std::vector<std::size_t> chosen_steps(const std::vector<Progress::Step>& steps, std::size_t count) {
  std::vector<std::size_t> positions(steps.size());
  std::iota(positions.begin(), positions.end(), 0);
  std::ranges::stable_sort(positions, std::greater(), [&](std::size_t i) {
    return std::pair(steps[i].requests.not_valid(), steps[i].latency.p99.value_or(Duration()));
  });
  positions.resize(count);
  std::ranges::sort(positions);
  return positions;
}

/// The steps, and the times beside the latency such as a round's, in at most `room` rows.
Lines table_lines(const Progress& progress, const Screen& screen, std::size_t room) {
  const std::vector<Progress::Step>& steps = progress.steps;
  if (!progress.window_has_begun || room < 2 || (steps.empty() && progress.times.empty())) return {};
  const std::size_t shown = std::min(steps.size(), room - 1);
  const std::string heading = steps.empty()          ? ""
                              : shown < steps.size() ? fmt::format("Worst {} steps", shown)
                                                     : "Step";
  std::size_t name_columns = 19;
  for (const Progress::Step& step : steps) name_columns = std::max(name_columns, Line(step.name).width());
  const bool has_p50 = screen.columns >= 64;
  name_columns = std::min(name_columns, screen.columns - (has_p50 ? 44 : 34));

  Lines lines;
  const auto add_row = [&](std::string_view name, const std::array<std::string, 4>& cells, Style style,
                           bool fails = false) {
    Line line = Line(name, style).fit(name_columns);
    line.add(fmt::format(" {:>12}", cells[0]), style);
    line.add(fmt::format(" {:>10}", cells[1]), fails ? Style::kFailure : style);
    if (has_p50) line.add(fmt::format(" {:>9}", cells[2]), style);
    lines.push_back(line.add(fmt::format(" {:>9}", cells[3]), style));
  };
  add_row(heading, {steps.empty() ? "" : "valid", steps.empty() ? "" : "not valid", "p50", "p99"},
          Style::kStrong);
  for (const std::size_t i : chosen_steps(steps, shown)) {
    const auto& [name, requests, latency] = steps[i];
    add_row(name,
            {format_count(requests.valid), format_count(requests.not_valid()), duration_text(latency.p50),
             duration_text(latency.p99)},
            Style::kPlain, requests.not_valid() != 0);
  }
  for (const Progress::Time& time : progress.times) {
    if (lines.size() == room) break;
    add_row(time.label, {"", "", duration_text(time.summary.p50), duration_text(time.summary.p99)},
            Style::kPlain);
  }
  return lines;
}

Line single_line(const Progress& progress) {
  Line line(fmt::format("{} {:.0f} s", progress.phase, std::floor(progress.seconds)));
  if (progress.fraction_done) line.add(" " + percent_text(*progress.fraction_done));
  line.add("  ").add(counts(progress.requests));
  const Progress::Rates now = progress.last_second();
  if (now.rate) line.add(", " + report::rate_text(now.rate));
  return now.p99 ? line.add(", p99 " + duration_text(now.p99)) : line;
}

/// The rows go first to the counts and the failure, then to charts two rows high, to the steps, to gaps
/// between the parts, and last to higher charts.
Lines whole_view(const Snapshot& snapshot, const Screen& screen) {
  const Progress& progress = snapshot.progress;
  Lines lines{title_line(snapshot.subject, screen), progress_line(progress, screen), requests_line(progress),
              users_line(progress)};
  const Lines failure = failure_lines(progress);
  const std::size_t charts = chart_count(progress);
  std::size_t room = screen.rows - lines.size() - failure.size() - 1;
  const std::size_t least_height = room >= 2 * charts ? 2 : 1;
  room -= least_height * charts;
  const Lines table = table_lines(progress, screen, room);
  room -= table.size();
  std::size_t gaps = std::min<std::size_t>(room, 1 + (table.empty() ? 0 : 1) + (failure.empty() ? 0 : 1));
  const std::size_t height = std::min(kHighestChart, least_height + (room - gaps) / charts);
  for (const Lines& part : {chart_lines(progress, screen, height), table, failure}) {
    if (part.empty()) continue;
    if (gaps > 0) {
      lines.emplace_back();
      --gaps;
    }
    lines.insert(lines.end(), part.begin(), part.end());
  }
  return lines;
}

}  // namespace

std::vector<std::string> view_rows(const Snapshot& snapshot, const Screen& screen) {
  if (screen.columns < kLeastColumns || screen.rows < kLeastRows)
    return {Line(snapshot.subject.group.empty() ? "" : snapshot.subject.group + ": ")
                .add(single_line(snapshot.progress))
                .render(screen)};
  std::vector<std::string> rows;
  for (const Line& line : whole_view(snapshot, screen)) rows.push_back(line.render(screen));
  return rows;
}

std::vector<std::string> view_rows(const Board::Snapshots& groups, const Screen& screen) {
  Screen share = screen;
  share.rows = std::max<std::size_t>(1, screen.rows / groups.size());
  std::vector<std::string> rows;
  for (const auto& group : groups) std::ranges::move(view_rows(*group, share), std::back_inserter(rows));
  rows.resize(std::min(rows.size(), std::max<std::size_t>(1, screen.rows)));
  return rows;
}

}  // namespace hello::live
