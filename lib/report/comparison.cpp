#include "report/comparison.hpp"

#include <fmt/format.h>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "report/markdown.hpp"
#include "report/wording.hpp"

namespace hello::report {
namespace {

using stats::Change;
using stats::Comparison;
using Standing = Change::Standing;

constexpr std::size_t kLongestNote = 2000;

}  // namespace

std::vector<stats::SavedPair> pair_up(std::vector<stats::Result> before, std::vector<stats::Result> after) {
  if (before.size() == 1 && after.size() == 1) return {{"", std::move(before), std::move(after)}};
  std::vector<stats::SavedPair> pairs;
  std::map<std::string, std::size_t> places;
  const auto pair_for = [&](const stats::Result& result) -> stats::SavedPair& {
    const std::string label = result.study ? varied_text(result.study->varied) : "";
    const auto [place, is_new] = places.emplace(label, pairs.size());
    return is_new ? pairs.emplace_back(stats::SavedPair{label}) : pairs[place->second];
  };
  for (stats::Result& result : before) pair_for(result).before.push_back(std::move(result));
  for (stats::Result& result : after) pair_for(result).after.push_back(std::move(result));
  if (std::ranges::all_of(
          pairs, [](const stats::SavedPair& pair) { return pair.before.empty() || pair.after.empty(); }))
    throw UsageError("the two have no run in common: they varied different flags or values");
  return pairs;
}

std::string judgement(const Change& change) {
  const Standing standing = change.standing();
  if (standing == Standing::kWithin) return "within the limit";
  if (standing == Standing::kPast) return change.limit ? "past the limit" : "far worse";
  if (!change.before || !change.after) return "no data";
  if (standing == Standing::kUnsure) return "not sure";
  if (!change.change || change.figure.weight == stats::ComparedFigure::Weight::kShown) return "";
  return change.least_worsening() > 0 ? "worse" : change.most_worsening() < 0 ? "better" : "";
}

std::vector<const Change*> shown_changes(const Comparison::Section& section) {
  std::vector<const Change*> shown;
  for (const Change& change : section.changes) {
    const bool is_minor = !change.figure.step.empty() ||
                          (change.figure.is_share() && change.figure.metric.name != "error_rate");
    const bool stands_out = change.limit || (change.change && !judgement(change).empty());
    if (!is_minor || change.figure.metric.name == "p50" || stands_out) shown.push_back(&change);
  }
  return shown;
}

Table change_table(const Comparison::Section& section) {
  Table table{{"", "old", "new", "change", "from", "to", "limit", ""}};
  for (const Change* change : shown_changes(section)) {
    const auto amount = [&](double value) {
      return change->change && std::isfinite(change->high) ? format_change(*change, value) : "";
    };
    const stats::Metric& metric = change->figure.metric;
    table.push_back({change->figure.name(), metric.format(change->before), metric.format(change->after),
                     change->change ? format_change(*change, *change->change) : "n/a", amount(change->low),
                     amount(change->high),
                     change->limit ? format_change(*change, change->worsening(*change->limit)) : "",
                     judgement(*change)});
  }
  drop_empty_columns(table, 4);
  return table;
}

std::string comparison_text(const Comparison& comparison) {
  std::string text = title_line(comparison.title) + comparison.method + "\n";
  for (const Comparison::Section& section : comparison.sections) {
    text += section.label.empty() ? "\n" : fmt::format("\n{}\n", printable(section.label));
    for (const std::string& note : section.notes) text += printable(note, 500) + "\n";
    if (!section.changes.empty()) text += table_text(change_table(section));
  }
  if (comparison.outcome) text += '\n';
  for (const std::string& sentence : comparison.summary) text += printable(sentence, kLongestNote) + "\n";
  return text;
}

std::string comparison_markdown(const Comparison& comparison) {
  std::string text = markdown_start(title_or(comparison.title, "Performance, old against new"));
  for (std::size_t i = 0; const std::string& sentence : comparison.summary)
    text += i++ == 0 ? markdown_verdict(sentence) : markdown_paragraph(sentence);
  for (const Comparison::Section& section : comparison.sections) {
    if (!section.label.empty()) text += markdown_heading(section.label);
    text += markdown_table(change_table(section)) + markdown_list(section.notes);
  }
  return text + markdown_paragraph(comparison.method);
}

std::string comparison_json(const Comparison& comparison) {
  using Json = nlohmann::ordered_json;
  const auto number = [](std::optional<double> value) {
    return value && std::isfinite(*value) ? Json(*value) : Json();
  };
  constexpr const char* kOutcomes[] = {"passed", "failed", "inconclusive"};
  constexpr const char* kStandings[] = {"within", "past", "unsure", "unlimited"};
  Json json{{"format", 1},
            {"outcome",
             comparison.outcome ? Json(kOutcomes[static_cast<std::size_t>(*comparison.outcome)]) : Json()},
            {"summary", comparison.summary},
            {"method", comparison.method},
            {"notes", Json::array()},
            {"figures", Json::array()}};
  if (!comparison.title.empty()) json["title"] = comparison.title;
  for (const Comparison::Section& section : comparison.sections) {
    for (const std::string& note : section.notes) json["notes"].push_back(note);
    for (const Change& change : section.changes) {
      json["figures"].push_back({{"name", change.figure.name()},
                                 {"at", section.label.empty() ? Json() : Json(section.label)},
                                 {"old", number(change.before)},
                                 {"new", number(change.after)},
                                 {"change", number(change.change)},
                                 {"low", number(change.low)},
                                 {"high", number(change.high)},
                                 {"limit", number(change.limit)},
                                 {"standing", kStandings[static_cast<std::size_t>(change.standing())]}});
    }
  }
  return json.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace hello::report
