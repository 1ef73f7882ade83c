#include "report/comparison.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "report/html.hpp"
#include "report/wording.hpp"

namespace hello::report {
namespace {

constexpr double kPlotWidth = 400;
constexpr double kPlotMargin = 12;
constexpr double kRowHeight = 40;

/// One row for each change, on one scale on which right is worse. A share has a scale of its own, by its
/// limit.
std::string intervals_svg(const stats::Comparison::Section& section) {
  std::vector<const stats::Change*> changes = shown_changes(section);
  std::erase_if(changes, [](const stats::Change* each) {
    return !each->change || !std::isfinite(each->high) ||
           (!each->limit && each->figure.weight == stats::ComparedFigure::Weight::kShown);
  });
  if (changes.empty()) return {};
  double reach = 0.1;
  for (const stats::Change* change : changes) {
    if (change->figure.is_share()) continue;
    reach = std::max({reach, 2 * change->limit.value_or(0), std::min(1.0, 1.3 * std::abs(*change->change))});
  }
  const double height = kRowHeight * static_cast<double>(changes.size()) + 24;
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" role="img" aria-label="Each change with its interval and its limit" font-size="12" fill="currentColor">)"
      R"(<path d="M{2} 18V{1}" stroke="#8886"/><text x="{3}" y="12">{5:.0f}% better</text><text x="{2}" y="12" text-anchor="middle">no change</text>)"
      R"(<text x="{4}" y="12" text-anchor="end">{5:.0f}% worse</text>)",
      kPlotWidth, height, kPlotWidth / 2, kPlotMargin, kPlotWidth - kPlotMargin, reach * 100);
  for (double top = 24; const stats::Change* change : changes) {
    const double scale = change->figure.is_share() ? 2 * std::max(change->limit.value_or(0.01), 1e-4) : reach;
    const auto x = [&](double worsening) {
      return kPlotWidth / 2 + std::clamp(worsening / scale, -1.0, 1.0) * (kPlotWidth / 2 - kPlotMargin);
    };
    const stats::Change::Standing standing = change->standing();
    const char* colour = standing == stats::Change::Standing::kWithin      ? "var(--good)"
                         : standing == stats::Change::Standing::kUnlimited ? "var(--soft)"
                                                                           : "var(--bad)";
    svg += fmt::format(
        R"(<g><title>{0}: from {1} to {2}</title><text x="{3}" y="{4}">{0} {5}</text><text x="{6}" y="{4}" text-anchor="end" fill="{7}">{8}</text>)"
        R"(<path d="M{9:.1f} {10}H{11:.1f}" stroke="{7}" stroke-width="3"/><circle cx="{12:.1f}" cy="{10}" r="4.5" fill="{7}"/>)",
        escape(printable(change->figure.name(), 32)), format_change(*change, change->low),
        format_change(*change, change->high), kPlotMargin, top + 12, format_change(*change, *change->change),
        kPlotWidth - kPlotMargin, colour, judgement(*change), x(change->least_worsening()), top + 25,
        x(change->most_worsening()), x(change->worsening(*change->change)));
    if (change->limit)
      svg += fmt::format(R"(<path d="M{:.1f} {}v18" stroke="currentColor" stroke-width="2"/>)",
                         x(*change->limit), top + 16);
    svg += "</g>";
    top += kRowHeight;
  }
  return html_note("A dot is the change, its bar the interval, and the upright stroke the limit.") +
         R"(<figure style="max-width:560px">)" + svg + "</svg></figure>\n";
}

}  // namespace

std::string comparison_page(const stats::Comparison& comparison) {
  std::string html;
  for (const std::string& sentence : comparison.summary)
    html += html.empty() ? html_verdict(comparison.outcome == stats::Comparison::Outcome::kPassed, sentence)
                         : html_note(sentence);
  for (const stats::Comparison::Section& section : comparison.sections) {
    html +=
        html_section(section.label.empty() ? "What changed" : section.label,
                     html_list(section.notes) + intervals_svg(section) + html_table(change_table(section)));
  }
  return html_page(title_or(comparison.title, "Old against new"), comparison.method, html);
}

}  // namespace hello::report
