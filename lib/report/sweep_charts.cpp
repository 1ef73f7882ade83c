#include "report/sweep_report.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "report/wording.hpp"

namespace hello::report {
namespace {

/// Limits for each figure, over all its charts.
constexpr std::size_t kMostPanels = 200;
constexpr std::size_t kMostPoints = 20'000;

struct Subject {
  std::string_view figure;
  std::string_view title;
  std::string_view unit;
  bool under_ceiling = false;
};

constexpr Subject kSubjects[] = {
    {"request_rate", "Request rate", "valid responses/s"},
    {"payload_sent_mbps", "Validated payload, client to server", "Mbps", true},
    {"payload_received_mbps", "Validated payload, server to client", "Mbps", true},
    {"link_mbps", "Link traffic, client to server", "Mbps", true},
    {"link_received_mbps", "Link traffic, server to client", "Mbps", true},
    {"p50_ms", "Median latency", "latency (ms)"},
    {"p99_ms", "99th percentile of latency", "latency (ms)"},
    {"payload_sent_per_request", "Bytes sent per request", "body (bytes)"},
    {"payload_received_per_request", "Bytes received per request", "body (bytes)"},
    {"server_cpu_us_per_request", "Server CPU time per request", "CPU time (µs)"},
    {"server_memory_mib", "Server peak memory", "memory (MiB)"},
};

/// One varied name and the values that it takes.
struct Dimension {
  std::size_t index = 0;
  std::string name;
  std::vector<Tick> ticks;  ///< Categories are at 0, 1, 2, ...
  bool numeric = false;
};

template <typename Item>
std::size_t place_of(std::vector<Item>& items, const Item& item) {
  const auto place = static_cast<std::size_t>(std::ranges::find(items, item) - items.begin());
  if (place == items.size()) items.push_back(item);
  return place;
}

/// Whether a bare number for this flag means milliseconds.
bool is_in_milliseconds(const std::string& flag) {
  return flag.ends_with("lag") || flag.ends_with("message_interval");
}

/// A value in whatever unit it was typed, as long as all the values of its flag come out in the same one.
std::optional<double> magnitude(const std::string& name, const std::string& value) {
  const std::function<double()> readings[] = {
      [&] { return to_seconds(is_in_milliseconds(name) ? parse_lag(value) : parse_duration(value)); },
      [&] { return static_cast<double>(parse_size(value)); },
      [&] { return static_cast<double>(parse_bits(value)); },
      [&] { return parse_rate(value); },
  };
  // `1m` is a minute for a duration, but a million for a count.
  const bool is_count = name == "number_of_requests" || name == "max_tokens" || name.ends_with("connections");
  for (const auto& reading : readings) {
    try {
      return is_count ? static_cast<double>(parse_count(value)) : reading();
    } catch (const UsageError&) {
      continue;
    }
  }
  return std::nullopt;
}

Dimension dimension_at(const std::vector<Cell>& cells, std::size_t index) {
  Dimension dimension{index, cells[0].varied()[index].first};
  std::vector<std::string> values;
  for (const Cell& cell : cells) place_of(values, cell.varied()[index].second);
  dimension.numeric =
      values.size() > 1 && dimension.name != "server" && std::ranges::all_of(values, [&](const auto& each) {
        return magnitude(dimension.name, each).has_value();
      });
  for (const std::string& value : values) {
    dimension.ticks.push_back(
        {dimension.numeric ? *magnitude(dimension.name, value) : static_cast<double>(dimension.ticks.size()),
         value});
  }
  return dimension;
}

Axis x_axis(const Dimension& x) {
  const bool bare =
      std::ranges::all_of(x.ticks, [](const Tick& tick) { return to_double(tick.label).has_value(); });
  std::string label = x.name;
  if (bare && is_in_milliseconds(x.name)) label += " (ms)";
  if (x.name.ends_with("size")) label += " (bytes)";
  if (x.name == "rate") label += " (requests/s)";
  if (x.numeric) return tick_axis(label, x.ticks);
  return {label, -0.5, static_cast<double>(x.ticks.size()) - 0.5, false, x.ticks};
}

struct Line {
  std::string name;
  std::vector<const Cell*> cells;  ///< One for each tick of x, null where there was no run.
};

struct Panel {
  std::string subtitle;
  std::vector<Line> lines;
};

/// Empty if it would pass the limits.
std::vector<Panel> arrange(const std::vector<Cell>& cells, const Dimension& x,
                           std::vector<Dimension> others) {
  std::size_t combinations = 1;
  for (const Dimension& each : others)
    combinations = std::min(combinations * each.ticks.size(), kMostSeries + 1);
  std::ranges::stable_partition(
      others, [](const Dimension& each) { return each.name == "server" || each.name == "encoding"; });
  const std::size_t in_series = combinations <= kMostSeries ? others.size() : 1;

  std::vector<Panel> panels;
  std::map<stats::Varied, std::size_t> filling;                        // The newest panel for each subtitle.
  std::map<stats::Varied, std::pair<std::size_t, std::size_t>> lines;  // Panel and line.
  for (const Cell& cell : cells) {
    stats::Varied values;
    for (const Dimension& each : others) values.push_back(cell.varied()[each.index]);
    if (!lines.contains(values)) {
      const auto split = values.begin() + static_cast<std::ptrdiff_t>(in_series);
      const stats::Varied own(values.begin(), split);
      const stats::Varied shared(split, values.end());
      if (!filling.contains(shared) || panels[filling[shared]].lines.size() == kMostSeries) {
        filling[shared] = panels.size();
        panels.push_back({varied_text(shared)});
      }
      if (panels.size() > kMostPanels || (lines.size() + 1) * x.ticks.size() > kMostPoints) return {};
      std::vector<Line>& panel = panels[filling[shared]].lines;
      lines[values] = {filling[shared], panel.size()};
      const bool speaks_for_itself = own.size() == 1 && !others[0].numeric && own[0].second.size() > 2 &&
                                     own[0].second != "true" && own[0].second != "false";
      panel.push_back(
          {speaks_for_itself ? own[0].second : varied_text(own), std::vector<const Cell*>(x.ticks.size())});
    }
    const auto tick = std::ranges::find(x.ticks, cell.varied()[x.index].second, &Tick::label);
    panels[lines[values].first].lines[lines[values].second].cells[tick - x.ticks.begin()] = &cell;
  }
  return panels;
}

Series series_of(const Line& line, const Dimension& x, std::string_view figure) {
  Series series{line.name};
  for (std::size_t i = 0; i < line.cells.size(); ++i) {
    series.points.push_back(
        {x.ticks[i].value, line.cells[i] != nullptr ? line.cells[i]->spread(figure) : std::nullopt});
  }
  return series;
}

void add_ceilings(Chart& chart, const Panel& panel, const Dimension& x) {
  std::map<double, std::vector<double>> capacities;
  for (const Line& line : panel.lines) {
    for (const Point& point : series_of(line, x, "link_capacity_mbps").points) {
      if (point.y) place_of(capacities[point.x], point.y->median);
    }
  }
  Series ceiling{.name = "link's ceiling", .is_ceiling = true};
  for (const auto& [at, values] : capacities) {
    const auto top = stats::spread_of({std::ranges::max(values)});
    for (const double side : {-0.5, 0.5}) ceiling.points.push_back({chart.bars ? at + side : at, top});
  }
  if (!ceiling.points.empty()) chart.series.push_back(ceiling);
}

/// The rates as multiples of the first series, where a logarithmic axis makes their differences look small.
std::optional<Chart> relative_chart(Chart rates) {
  if (rates.series.size() < 2 || !rates.y.logarithmic) return std::nullopt;
  const Series base = rates.series[0];
  for (Series& series : rates.series) {
    for (std::size_t i = 0; i < series.points.size(); ++i) {
      auto& y = series.points[i].y;
      const double unit = base.points[i].y.value_or(stats::Spread()).median;
      y = y && unit > 0 ? std::optional(stats::Spread{y->median / unit, y->least / unit, y->most / unit})
                        : std::nullopt;
    }
  }
  rates.title = "Request rate relative to " + base.name;
  rates.y = value_axis("ratio", y_values(rates.series));
  return rates;
}

void add_charts(std::vector<NamedChart>& charts, const Panel& panel, const Dimension& x,
                const std::string& suffix, const std::vector<SweepFigure>& declared) {
  std::vector<Subject> subjects(std::begin(kSubjects), std::end(kSubjects));
  for (const SweepFigure& figure : declared) {
    if (!figure.is_main) continue;
    subjects.insert(std::ranges::find(subjects, "payload_sent_per_request", &Subject::figure),
                    {figure.name, figure.title, figure.unit});
  }
  for (const Subject& subject : subjects) {
    Chart chart{
        .title = std::string(subject.title), .subtitle = panel.subtitle, .x = x_axis(x), .bars = !x.numeric};
    for (const Line& line : panel.lines) chart.series.push_back(series_of(line, x, subject.figure));
    const std::vector<double> values = y_values(chart.series);
    if (values.empty() || (std::ranges::max(values) == 0 && subject.figure != "request_rate")) continue;
    if (subject.under_ceiling) add_ceilings(chart, panel, x);
    chart.y = value_axis(std::string(subject.unit), y_values(chart.series), !chart.bars);
    charts.push_back({std::string(subject.figure) + suffix, chart});
    if (subject.figure != "request_rate") continue;
    if (const auto relative = relative_chart(chart)) charts.push_back({"relative_rate" + suffix, *relative});
  }
}

}  // namespace

std::vector<NamedChart> sweep_charts(const Sweep& sweep) {
  // Repeats of one setting are drawn side by side, as if the repeat had been varied.
  Sweep drawn = sweep;
  for (SweepRun& run : drawn.runs) {
    if (run.varied.empty()) run.varied.emplace_back("repeat", std::to_string(run.repeat));
  }
  const std::vector<Cell> cells = cells_of(drawn);
  if (cells.empty()) return {};
  std::vector<Dimension> dimensions;
  dimensions.reserve(cells[0].varied().size());
  for (std::size_t i = 0; i < cells[0].varied().size(); ++i) dimensions.push_back(dimension_at(cells, i));
  Dimension x = *std::ranges::max_element(dimensions, {}, [](const Dimension& each) {
    return std::tuple(each.name == "bandwidth" && each.ticks.size() > 1, each.numeric, each.ticks.size());
  });
  std::ranges::stable_sort(x.ticks, {}, &Tick::value);
  std::erase_if(dimensions,
                [&](const Dimension& each) { return each.index == x.index || each.ticks.size() == 1; });

  std::vector<NamedChart> charts;
  const std::vector<Panel> panels = arrange(cells, x, dimensions);
  for (std::size_t i = 0; i < panels.size(); ++i) {
    add_charts(charts, panels[i], x, panels.size() == 1 ? "" : fmt::format("-{}", i + 1),
               sweep.declared_figures());
  }
  return charts;
}

}  // namespace hello::report
