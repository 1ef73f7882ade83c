#include "results/figure.hpp"

#include <algorithm>

namespace hello::stats {

bool Figure::has_data() const {
  return kind == Kind::kTime ? times.count() + cut_off.count() != 0 : work == 0 || counted_work != 0;
}

std::optional<double> Figure::rate(double seconds) const {
  if (!has_data() || seconds < 1e-9) return std::nullopt;
  const double covered = work == 0 ? 1 : static_cast<double>(counted_work) / static_cast<double>(work);
  return static_cast<double>(count) / (seconds * covered);
}

FigureIndex declare(Figures& figures, Figure figure) {
  const auto index =
      static_cast<std::size_t>(std::ranges::find(figures, figure.name, &Figure::name) - figures.begin());
  if (index == figures.size()) figures.push_back(std::move(figure));
  return FigureIndex{index};
}

std::string_view take_figure_name(std::string_view& name) {
  const std::string_view figure =
      name.substr(0, name.find('.', name.starts_with(kServerTiming) ? kServerTiming.size() : 0));
  name.remove_prefix(std::min(name.size(), figure.size() + 1));
  return figure;
}

const Figure* find_figure(const Figures& figures, std::string_view name) {
  const auto found = std::ranges::find(figures, name, &Figure::name);
  return found == figures.end() ? nullptr : &*found;
}

void add_figures(Figures& total, const Figures& part) {
  for (const Figure& added : part) {
    const auto figure = std::ranges::find(total, added.name, &Figure::name);
    if (figure == total.end()) {
      total.push_back(added);
      continue;
    }
    figure->count += added.count;
    figure->work += added.work;
    figure->counted_work += added.counted_work;
    figure->times.add(added.times);
    figure->cut_off.add(added.cut_off);
  }
}

std::optional<Duration> statistic(const Histogram& ended, const Histogram& cut_off,
                                  std::optional<double> percent) {
  const auto of = [&](const Histogram& times) { return percent ? times.percentile(*percent) : times.mean(); };
  std::optional<Duration> value = of(ended);
  if (!value || cut_off.max() <= value) return value;
  Histogram both = ended;
  // The longest come first, and the first that is no longer above the value would only lower it.
  for (std::size_t bucket = cut_off.buckets().size(); bucket-- > 0;) {
    if (cut_off.buckets()[bucket] == 0) continue;
    const Duration time = std::min(Duration(Histogram::highest_in(bucket)), *cut_off.max());
    if (time <= value) break;
    both.record(time, cut_off.buckets()[bucket]);
    value = std::max(value, std::min(of(both), std::optional(time)));
  }
  return value;
}

}  // namespace hello::stats
