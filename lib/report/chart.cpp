#include "report/chart.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "judge/metric.hpp"
#include "report/html.hpp"

namespace hello::report {
namespace {

// Narrow enough that its text is still legible when a phone shrinks it.
constexpr double kWidth = 440;
constexpr double kPlotHeight = 210;
constexpr double kLetterWidth = 7.3;
constexpr double kLineHeight = 18;
constexpr std::size_t kMostMarkers = 40;

// Okabe and Ito's colours, which people with any common colour-blindness can tell apart.
constexpr std::string_view kChartStyle =
    ".chart{font:12px system-ui,sans-serif;color:#1c2128}.chart text{fill:currentColor}"
    ".chart .title{font-size:14px;font-weight:600}.chart .paper{fill:#fff}"
    ".chart .grid{stroke:currentColor;opacity:.14}.chart .frame{stroke:currentColor;opacity:.6;fill:none}"
    ".chart .band{fill:currentColor;opacity:.09}.chart .mark{fill:currentColor}"
    ".chart .line{stroke:currentColor;stroke-width:1.8;fill:none;stroke-linejoin:round}"
    ".chart .whisker{stroke:currentColor;stroke-width:1.2;fill:none}.chart .ceiling{color:#767f89}"
    ".chart .s0{color:#0072b2}.chart .s1{color:#d55e00}.chart .s2{color:#009e73}.chart .s3{color:#b8609a}"
    ".chart .s4{color:#b87f00}.chart .s5{color:#3a9ad0}.chart .ink,.chart .s6{color:#1c2128}"
    "@media (prefers-color-scheme:dark){.chart,.chart .ink,.chart .s6{color:#e6eaee}.chart "
    ".paper{fill:#14181d}"
    ".chart .ceiling{color:#a3adb8}.chart .s0{color:#56b4e9}.chart .s1{color:#ff8a3d}.chart "
    ".s2{color:#2fc79b}"
    ".chart .s3{color:#e08fbc}.chart .s4{color:#f0e442}.chart .s5{color:#8c9eff}}";

// A page runs no script, so the values are there all along, and the pointer or a tap reveals them.
constexpr std::string_view kReadoutStyle =
    ".chart .spot>rect{fill:transparent}.chart .readout{display:none;pointer-events:none}"
    ".chart .spot:hover .readout{display:inline}";

constexpr std::string_view kDashes[kMostSeries] = {"none", "7 3", "2 2", "9 3 2 3", "4 4", "12 3", "1 4"};

// Circle, square, triangle, diamond, inverted triangle, cross and hourglass, from the point's own position.
constexpr std::string_view kMarkers[kMostSeries] = {"m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
                                                    "m-3.2-3.2h6.4v6.4h-6.4z",
                                                    "m0-4.6l4.3 7.6h-8.6z",
                                                    "m0-4.6l4.6 4.6-4.6 4.6-4.6-4.6z",
                                                    "m0 4.6l4.3-7.6h-8.6z",
                                                    "m-1.3-4.3h2.6v3h3v2.6h-3v3h-2.6v-3h-3v-2.6h3z",
                                                    "m-4-4h8l-8 8h8z"};

double width_of(std::string_view text) {
  return static_cast<double>(text.size()) * kLetterWidth;
}

/// Keeps both ends, since names that share a start (paths, URLs) differ at the end.
std::string fitted(const std::string& raw, double width) {
  std::string text = printable(raw);
  const auto letters = static_cast<std::size_t>(std::max(width / kLetterWidth, 5.0));
  if (text.size() <= letters) return text;
  const auto boundary = [&](std::size_t at) {
    while (at < text.size() && (text[at] & 0xc0) == 0x80) ++at;
    return at;
  };
  return text.substr(0, boundary(letters / 3)) + "…" +
         text.substr(boundary(text.size() - (letters - letters / 3 - 1)));
}

class Drawing {
 public:
  explicit Drawing(const Chart& chart) : chart_(chart) {
    for (const Tick& tick : chart.y.ticks) left_ = std::max(left_, 28 + width_of(tick.label));
    draw_heading();
    draw_legend();
    top_ += chart.warmup_until || chart.drain_from || chart.mark ? 22 : 12;
    draw_phases();
    draw_y_axis();
    draw_x_axis();
    for (std::size_t i = 0; i < chart.series.size(); ++i) draw_series(i);
    if (chart.mark) draw_mark(*chart.mark);
    if (chart.hover_label) draw_readouts();
  }

  std::string svg() const {
    return fmt::format(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"chart\" role=\"img\" viewBox=\"0 0 {0} {1}\" "
        "width=\"{2}\" height=\"{3}\">\n<title>{4}</title>\n<style>{5}</style>\n"
        "<rect class=\"paper\" width=\"{0}\" height=\"{1}\"/>\n{6}</svg>\n",
        kWidth, bottom() + 44, kWidth * 1.5, (bottom() + 44) * 1.5,
        escape(fmt::format("{}: {} against {}", chart_.title, chart_.y.label, chart_.x.label)),
        std::string(kChartStyle).append(chart_.hover_label ? kReadoutStyle : ""), body_);
  }

 private:
  static constexpr double kRight = kWidth - 14;

  double bottom() const { return top_ + kPlotHeight; }
  double x_at(double value) const { return left_ + chart_.x.position(value) * (kRight - left_); }
  double y_at(double value) const { return bottom() - chart_.y.position(value) * kPlotHeight; }

  void text(double x, double y, std::string_view attributes, std::string_view content) {
    body_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", x, y, attributes, escape(content));
  }

  void path(std::string_view classes, std::string_view steps, std::string_view tooltip = {}) {
    body_ += fmt::format("<path class=\"{}\" d=\"{}\"{}\n", classes, steps,
                         tooltip.empty() ? "/>" : fmt::format("><title>{}</title></path>", escape(tooltip)));
  }

  void begin_series(std::size_t index) {
    const bool ceiling = chart_.series[index].is_ceiling;
    body_ += fmt::format("<g class=\"{}\" stroke-dasharray=\"{}\">\n",
                         ceiling ? "ceiling" : fmt::format("s{}", index % kMostSeries),
                         ceiling ? "3 3" : kDashes[index % kMostSeries]);
  }

  void marker(std::size_t index, double x, double y, std::string_view tooltip = {}) {
    path("mark", fmt::format("M{:.1f} {:.1f}{}", x, y, kMarkers[index % kMostSeries]), tooltip);
  }

  void draw_heading() {
    text(6, top_, "class=\"title\"", fitted(chart_.title, kWidth * 0.85));
    if (!chart_.subtitle.empty()) text(6, top_ += kLineHeight, "", fitted(chart_.subtitle, kWidth - 12));
  }

  void draw_legend() {
    double x = kWidth;
    for (std::size_t i = 0; i < chart_.series.size(); ++i) {
      const std::string name = fitted(chart_.series[i].name, kWidth - 50);
      if (name.empty()) continue;
      if (x + 32 + width_of(name) > kWidth) {
        x = 6;
        top_ += kLineHeight;
      }
      begin_series(i);
      if (!chart_.bars || chart_.series[i].is_ceiling)
        path("line", fmt::format("M{:.1f} {}h26", x, top_ - 4));
      if (!chart_.series[i].is_ceiling) marker(i, x + (chart_.bars ? 22 : 13), top_ - 4);
      body_ += "</g>\n";
      text(x + 31, top_, "", name);
      x += 42 + width_of(name);
    }
  }

  void band(double from, double to) {
    path("band", fmt::format("M{:.1f} {}H{:.1f}v{}H{:.1f}z", from, top_, to, kPlotHeight, from));
  }

  void draw_phases() {
    if (chart_.warmup_until) {
      band(left_, x_at(*chart_.warmup_until));
      text(left_ + 2, top_ - 4, "", "warm-up");
    }
    if (chart_.drain_from) {
      band(x_at(*chart_.drain_from), kRight);
      text(kRight - 2, top_ - 4, "text-anchor=\"end\"", "awaiting the last requests");
    }
  }

  void draw_y_axis() {
    for (const Tick& tick : chart_.y.ticks) {
      path("grid", fmt::format("M{:.1f} {:.1f}H{}", left_, y_at(tick.value), kRight));
      text(left_ - 6, y_at(tick.value) + 4, "text-anchor=\"end\"", tick.label);
    }
    text(-(top_ + kPlotHeight / 2), 15, "transform=\"rotate(-90)\" text-anchor=\"middle\"", chart_.y.label);
  }

  void draw_x_axis() {
    path("frame", fmt::format("M{:.1f} {}V{}H{}", left_, top_, bottom(), kRight));
    const double room = chart_.bars ? (kRight - left_) / static_cast<double>(chart_.x.ticks.size()) : 100;
    // A label that would touch its neighbour drops to a second row, and failing that is left out.
    double taken_until[2] = {0, 0};
    for (const Tick& tick : chart_.x.ticks) {
      const std::string label = fitted(tick.label, chart_.x.ticks.size() > 2 ? room * 1.5 : room);
      const double half = width_of(label) * 0.45;
      const double x = std::min(x_at(tick.value), kWidth - half - 2);
      const int row = x - half > taken_until[0] ? 0 : 1;
      path("frame", fmt::format("M{:.1f} {}v4", x_at(tick.value), bottom()));
      if (x - half <= taken_until[row]) continue;
      text(x, bottom() + 16 + 12 * row, "text-anchor=\"middle\"", label);
      taken_until[row] = x + half + 2;
    }
    text((left_ + kRight) / 2, bottom() + (taken_until[1] > 0 ? 41 : 36), "text-anchor=\"middle\"",
         fitted(chart_.x.label, kRight - left_));
  }

  void draw_whisker(double x, const stats::Spread& y) {
    if (y.least == y.most) return;
    body_ += fmt::format(
        "<path class=\"whisker{}\" stroke-dasharray=\"none\" d=\"M{:.1f} {:.1f}h8m-4 0V{:.1f}m-4 0h8\"/>\n",
        chart_.bars ? " ink" : "", x - 4, y_at(y.least), y_at(y.most));
  }

  static std::string tooltip(const Series& series, const stats::Spread& y) {
    return (series.name.empty() ? "" : series.name + ": ") + stats::format_figure(y.median);
  }

  void draw_bars(std::size_t index) {
    const auto count = static_cast<double>(std::ranges::count(chart_.series, false, &Series::is_ceiling));
    const double width =
        std::min(56.0, 0.8 * (kRight - left_) / static_cast<double>(chart_.x.ticks.size()) / count);
    for (const auto& [at, y] : chart_.series[index].points) {
      if (!y) continue;
      const double x = x_at(at) + (static_cast<double>(index) - (count - 1) / 2) * width;
      path("mark",
           fmt::format("M{:.1f} {}V{:.1f}h{:.1f}V{}z", x - width * 0.46, bottom(), y_at(y->median),
                       width * 0.92, bottom()),
           tooltip(chart_.series[index], *y));
      draw_whisker(x, *y);
      if (count > 1) marker(index, x, y_at(y->most) - 8);
    }
  }

  void draw_line(std::size_t index) {
    const Series& series = chart_.series[index];
    const std::vector<Point>& points = series.points;
    std::string steps;
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (!points[i].y) continue;
      const double x = x_at(points[i].x);
      const double y = y_at(points[i].y->median);
      const bool continues = i > 0 && points[i - 1].y;
      const bool alone = !continues && (i + 1 == points.size() || !points[i + 1].y);
      steps += fmt::format("{}{:.1f} {:.1f}", continues ? 'L' : 'M', x, y);
      if (series.is_ceiling) continue;
      draw_whisker(x, *points[i].y);
      if (alone || points.size() <= kMostMarkers) marker(index, x, y, tooltip(series, *points[i].y));
    }
    if (!steps.empty()) path("line", steps);
  }

  void draw_series(std::size_t index) {
    begin_series(index);
    chart_.bars && !chart_.series[index].is_ceiling ? draw_bars(index) : draw_line(index);
    body_ += "</g>\n";
  }

  void draw_mark(const Tick& mark) {
    const double x = x_at(mark.value);
    const double half = width_of(mark.label) / 2;
    path("frame", fmt::format("M{:.1f} {}V{}", x, top_, bottom()));
    text(std::max(half, std::min(x, kWidth - half)), top_ - 4, "text-anchor=\"middle\"", mark.label);
  }

  void draw_readout(std::size_t index, double at) {
    std::vector<std::string> lines{chart_.hover_label(at)};
    for (const Series& series : chart_.series) {
      if (!series.is_ceiling && index < series.points.size() && series.points[index].y)
        lines.push_back(fitted(tooltip(series, *series.points[index].y), kWidth / 2));
    }
    const double width = width_of(std::ranges::max(lines, {}, &std::string::size)) + 8;
    const double left = x_at(at) > (left_ + kRight) / 2 ? left_ + 2 : kRight - width;
    path("frame", fmt::format("M{:.1f} {}V{}", x_at(at), top_, bottom()));
    path("paper",
         fmt::format("M{:.1f} {}h{:.1f}v{}H{:.1f}z", left, top_, width, 15 * lines.size() + 6, left));
    for (double y = top_; const std::string& line : lines) text(left + 4, y += 15, "", line);
  }

  void draw_readouts() {
    if (chart_.series.empty()) return;
    const std::vector<Point>& points = chart_.series.front().points;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double from = i == 0 ? left_ : (x_at(points[i - 1].x) + x_at(points[i].x)) / 2;
      const double to = i + 1 == points.size() ? kRight : (x_at(points[i].x) + x_at(points[i + 1].x)) / 2;
      body_ += fmt::format(
          R"(<g class="spot"><rect x="{:.1f}" y="{}" width="{:.1f}" height="{}"/><g class="readout">)", from,
          top_, std::max(0.0, to - from), kPlotHeight);
      draw_readout(i, points[i].x);
      body_ += "</g></g>\n";
    }
  }

  const Chart& chart_;
  double left_ = 44;
  double top_ = 18;  ///< Moves down past the heading and the legend, to the top of the plot.
  std::string body_;
};

}  // namespace

std::vector<double> y_values(const std::vector<Series>& series) {
  std::vector<double> values;
  for (const Series& each : series) {
    for (const Point& point : each.points) {
      if (point.y) values.insert(values.end(), {point.y->least, point.y->most});
    }
  }
  return values;
}

std::string chart_svg(const Chart& chart) {
  return Drawing(chart).svg();
}

}  // namespace hello::report
