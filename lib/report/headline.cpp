#include "report/headline.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "judge/metric.hpp"
#include "report/wording.hpp"

namespace hello::report {
namespace {

using stats::Result;

/// A workload declares its main figures first.
constexpr std::size_t kMostTiles = 6;

Tile request_rate(const Result& result) {
  const auto asked = stats::config_number(result.config, "rate");
  return {
      "Valid responses", rate_text(result.request_rate()),
      asked && !result.shard ? rate_text(asked) + " asked" : format_count(result.requests.valid) + " in all"};
}

/// The latency leaves out most failures. If they would change the figure, the detail gives it with them.
Tile latency(const Result& result, std::string label, double percent, std::string detail) {
  const std::string figure = duration_text(statistic(result.latency, result.cut_off_latency, percent));
  const std::string all = duration_text(statistic(all_latency(result), result.cut_off_latency, percent));
  return {std::move(label), figure, all == figure ? std::move(detail) : all + " with failures"};
}

/// The percentile that has a limit, or else p99.
Tile tail(const Result& result, const stats::Verdict& verdict) {
  const stats::Check* limited = nullptr;
  for (const stats::Check& check : verdict.checks) {
    const stats::Threshold& limit = check.threshold;
    const bool is_tail = limit.step.empty() && limit.upper &&
                         limit.metric.role == stats::Metric::Role::kLatency && limit.metric.rank > 50;
    if (is_tail && (limited == nullptr || (limited->passed && !check.passed))) limited = &check;
  }
  if (limited == nullptr)
    return latency(result, "Latency, p99", 99, "max " + duration_text(result.latency.max()));
  const stats::Metric& metric = limited->threshold.metric;
  Tile tile = latency(result, "Latency, " + metric.name, *metric.rank,
                      "limit " + metric.format(limited->threshold.limit));
  tile.is_bad = !limited->passed;
  return tile;
}

Tile figure_tile(const stats::Figure& figure, double seconds) {
  if (figure.kind == stats::Figure::Kind::kCount) {
    if (figure.rate_name.empty()) return {figure.label, format_count(figure.count), figure.unit};
    return {figure.label, rate_text(figure.rate(seconds)), format_count(figure.count) + " in all"};
  }
  const auto at = [&](double percent) {
    return duration_text(statistic(figure.times, figure.cut_off, percent));
  };
  return {figure.label + ", p50", at(50), "p99 " + at(99)};
}

Tile failures(const Result& result) {
  const stats::RequestCounts& requests = result.requests;
  const auto share = result.error_rate();
  return {"Not valid", share ? stats::format_percent(*share) : "n/a",
          fmt::format("{} of {}", format_count(requests.not_valid()), counted(requests.due(), "request")),
          requests.not_valid() != 0};
}

}  // namespace

std::vector<Tile> headline_figures(const Result& result, const stats::Verdict& verdict) {
  std::vector<Tile> tiles;
  // Streams that last for the whole run have neither a request rate nor a latency.
  const bool has_only_open_streams = result.has_open_streams() && result.latency.count() == 0;
  if (!has_only_open_streams) {
    tiles = {request_rate(result),
             latency(result, "Latency, p50", 50, "mean " + duration_text(result.latency.mean())),
             tail(result, verdict)};
  }
  tiles.push_back(failures(result));
  if (result.users) {
    tiles.push_back({"Users at once", format_count(result.users->peak),
                     result.rounds ? counted(result.rounds->completed, "round") + " completed" : ""});
  }
  for (const stats::Figure& figure : result.figures) {
    if (figure.has_data() && !figure.is_servers_own() && tiles.size() < kMostTiles)
      tiles.push_back(figure_tile(figure, result.seconds));
  }
  if (result.users || !std::ranges::all_of(result.figures, &stats::Figure::is_servers_own)) return tiles;
  if (const auto received = result.mbps(result.traffic.payload_received);
      received && result.traffic.payload_sent + result.traffic.payload_received != 0) {
    const double sent = result.mbps(result.traffic.payload_sent).value_or(0);
    const bool sends_more = sent > *received;
    tiles.push_back({sends_more ? "Payload sent" : "Payload received",
                     stats::format_figure(std::max(sent, *received)) + " Mbps",
                     fmt::format("{} Mbps {}", stats::format_figure(std::min(sent, *received)),
                                 sends_more ? "received" : "sent")});
  }
  return tiles;
}

std::vector<Tile> headline_figures(const Sweep& sweep) {
  const std::vector<Cell> cells = cells_of(sweep);
  const auto passed = [](const SweepRun* run) { return run->status == SweepRun::Status::kPassed; };
  std::vector<Tile> tiles;
  const auto add_extremes = [&](std::string_view figure, std::string_view name, const auto& format) {
    std::multimap<double, std::string> places;
    for (const Cell& cell : cells) {
      const auto spread = cell.spread(figure);
      if (spread && std::ranges::all_of(cell.runs, passed))
        places.emplace(spread->median, varied_text(cell.varied()));
    }
    if (places.size() < 2 || places.rbegin()->first == 0) return;
    const std::string_view among = sweep.passed() ? "" : " that passed";
    for (const auto& [end, place] :
         {std::pair("Highest", *places.rbegin()), std::pair("Lowest", *places.begin())})
      tiles.push_back({fmt::format("{} {}{}", end, name, among), format(place.first), place.second});
  };
  add_extremes("request_rate", "rate", rate_text);
  add_extremes("p99_ms", "p99", [](double ms) { return format_duration(from_seconds(ms / 1000)); });
  return tiles;
}

}  // namespace hello::report
