#include "report/sweep_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "base/text.hpp"
#include "base/units.hpp"
#include "report/headline.hpp"
#include "report/html.hpp"
#include "report/table.hpp"
#include "report/wording.hpp"

namespace hello::report {
namespace {

using Status = SweepRun::Status;

struct Column {
  std::string_view figure;
  std::string_view heading;
  bool on_terminal = false;
  std::string (*format)(double) = stats::format_figure;
  bool only_if_nonzero = false;  ///< Left out if it is zero in every run, as the body of a GET is.
};

std::string percent_text(double fraction) {
  return fmt::format("{:.1f}%", fraction * 100);
}

std::string whole_text(double value) {
  return format_number(value);
}

constexpr Column kColumns[] = {
    {"request_rate", "requests/s", true},
    {"payload_sent_mbps", "Mbps sent", true},
    {"payload_received_mbps", "Mbps received", true},
    {"link_mbps", "link Mbps out", true},
    {"link_utilisation", "link use out", true, percent_text},
    {"link_received_mbps", "link Mbps back"},
    {"link_received_utilisation", "link use back", true, percent_text},
    {"payload_sent_per_request", "bytes per request", false, whole_text, true},
    {"payload_received_per_request", "bytes per response", false, whole_text, true},
    {"p50_ms", "p50 ms", true},
    {"p95_ms", "p95 ms", true},
    {"p99_ms", "p99 ms", true},
    {"error_rate", "errors", false, stats::format_percent},
    {"server_cores", "server CPU", true, percent_text},
    {"server_memory_mib", "server MiB", true},
};

std::size_t count_of(const Sweep& sweep, Status status) {
  return std::ranges::count(sweep.runs, status, &SweepRun::status);
}

bool has_repeats(const Sweep& sweep) {
  return std::ranges::any_of(sweep.runs, [](const SweepRun& run) { return run.repeat > 1; });
}

Row varied_names(const Sweep& sweep) {
  return names_of(sweep.runs.at(0).varied);
}

Row varied_values(const stats::Varied& varied) {
  Row values;
  for (const auto& [name, value] : varied) values.push_back(value);
  return values;
}

std::string verdict_text(const Sweep& sweep) {
  const std::string all = counted(sweep.runs.size(), "run");
  if (sweep.passed()) return fmt::format("PASSED: {} of {}", format_count(sweep.runs.size()), all);
  const std::size_t failed = count_of(sweep, Status::kFailed);
  const std::size_t pending = count_of(sweep, Status::kPending);
  if (pending == 0) return fmt::format("FAILED: {} of {} failed", failed, all);
  return fmt::format("UNFINISHED: {} of {} to go, {} failed; the same command resumes", pending, all, failed);
}

std::vector<std::string> failures(const Sweep& sweep) {
  std::vector<std::string> lines;
  for (const SweepRun& run : sweep.runs) {
    if (run.status == Status::kFailed) lines.push_back(fmt::format("{}: {}", run.label(), run.failure));
  }
  return lines;
}

/// One line for each kind, with its first case. The table says which runs have it.
std::vector<std::string> warnings(const Sweep& sweep) {
  std::map<std::string, std::pair<std::size_t, std::string>> kinds;
  for (const SweepRun& run : sweep.runs) {
    for (const auto& [code, message, effect] : run.findings) {
      auto& [count, first] = kinds[code];
      if (count++ == 0) first = fmt::format("{}: {}", run.label(), message);
    }
  }
  std::vector<std::string> lines;
  lines.reserve(kinds.size());
  for (const auto& [code, kind] : kinds) {
    lines.push_back(fmt::format("{} in {}, {} {}", code, counted(kind.first, "run"),
                                kind.first == 1 ? "at" : "first at", kind.second));
  }
  return lines;
}

std::string bottlenecks(const Cell& cell) {
  std::set<std::string> names;
  for (const SweepRun* run : cell.runs) names.insert(bottleneck_text(run->bottleneck));
  names.erase("");
  return fmt::format("{}", fmt::join(names, " or "));
}

std::string notes(const Cell& cell, bool with_warnings) {
  std::set<std::string> words;
  for (const SweepRun* run : cell.runs) {
    if (run->status != Status::kPassed)
      words.insert(run->status == Status::kFailed ? "FAILED" : "unfinished");
    for (const stats::Finding& warning : run->findings) {
      if (with_warnings) words.insert(warning.code);
    }
  }
  return fmt::format("{}", fmt::join(words, ", "));
}

Table median_table(const Sweep& sweep, bool for_terminal) {
  const bool repeated = has_repeats(sweep);
  Table table{varied_names(sweep)};
  const std::size_t varied = table[0].size();
  const std::vector<Cell> cells = cells_of(sweep);
  for (const Cell& cell : cells) table.push_back(varied_values(cell.varied()));
  const auto add_column = [&](std::string_view heading, const auto& text_of) {
    table[0].emplace_back(heading);
    for (std::size_t i = 0; i < cells.size(); ++i) table[i + 1].push_back(text_of(cells[i]));
  };
  std::vector<Column> candidates(std::begin(kColumns), std::end(kColumns));
  const std::vector<SweepFigure> declared = sweep.declared_figures();
  for (const SweepFigure& figure : declared) {
    if (figure.is_main)
      candidates.insert(std::ranges::find(candidates, "error_rate", &Column::figure),
                        {figure.name, figure.heading, true});
  }
  for (const Column& column : candidates) {
    if (for_terminal && !column.on_terminal) continue;
    const auto is_zero = [&](const Cell& cell) {
      return cell.spread(column.figure).value_or(stats::Spread()).most == 0;
    };
    if (column.only_if_nonzero && std::ranges::all_of(cells, is_zero)) continue;
    add_column(column.heading, [&](const Cell& cell) {
      const auto spread = cell.spread(column.figure);
      return spread ? column.format(spread->median) : "";
    });
    if (column.figure != "request_rate" || !repeated) continue;
    add_column("spread", [&](const Cell& cell) {
      const auto spread = cell.spread(column.figure);
      return spread ? fmt::format("{} to {}", column.format(spread->least), column.format(spread->most)) : "";
    });
  }
  add_column("bottleneck", bottlenecks);
  add_column("notes", [&](const Cell& cell) { return notes(cell, !for_terminal); });
  drop_empty_columns(table, varied);
  return table;
}

/// Cuts a table in two where the latencies begin. Both halves start with the varied values.
std::vector<Table> halves(const Sweep& sweep, Table rates) {
  const auto varied = std::ssize(varied_names(sweep));
  const auto is_time = [](const std::string& heading) { return heading.ends_with(" ms"); };
  const auto cut = std::find_if(rates[0].begin() + varied, rates[0].end(), is_time) - rates[0].begin();
  if (cut == std::ssize(rates[0])) return {rates};
  Table latencies = rates;
  for (Row& row : rates) row.resize(cut);
  for (Row& row : latencies) row.erase(row.begin() + varied, row.begin() + cut);
  return {rates, latencies};
}

std::string median_tables_html(const Sweep& sweep) {
  constexpr std::size_t kMostColumns = 12;
  const Table whole = median_table(sweep, false);
  if (whole[0].size() <= kMostColumns) return html_table(whole);
  std::string html;
  for (const Table& half : halves(sweep, whole)) html += html_table(half);
  return html;
}

std::string median_tables_text(const Sweep& sweep, std::size_t columns) {
  const Table whole = median_table(sweep, true);
  if (fits_within(whole, columns)) return "\n" + table_text(whole);
  std::string text;
  for (const Table& half : halves(sweep, whole))
    text += "\n" + table_text_within(half, columns, {"server MiB", "p95 ms"});
  return text;
}

}  // namespace

std::string sweep_text(const Sweep& sweep, std::size_t columns) {
  std::string text = title_line(sweep.title) + verdict_text(sweep) + "\n";
  for (const std::string& line : failures(sweep)) text += fmt::format("Failed   {}\n", printable(line, 1000));
  for (const std::string& line : warnings(sweep)) text += fmt::format("Warning  {}\n", printable(line, 1000));
  text += median_tables_text(sweep, columns);
  return has_repeats(sweep) ? text + "Figures are medians of the repeats.\n" : text;
}

std::string sweep_csv(const Sweep& sweep) {
  const std::vector<std::string> figures = sweep.figure_names();
  Table table{varied_names(sweep)};
  table[0].insert(table[0].end(), figures.begin(), figures.end());
  table[0].insert(table[0].end(), {"bottleneck", "repeat", "status", "failure", "warnings", "file"});
  for (const SweepRun& run : sweep.runs) {
    if (run.status == Status::kPending) continue;
    Row& row = table.emplace_back(varied_values(run.varied));
    const auto cell = [&](const std::string& name) {
      return run.figures.contains(name) ? csv_number(run.figures.at(name)) : "";
    };
    std::ranges::transform(figures, std::back_inserter(row), cell);
    std::vector<std::string> codes;
    std::ranges::transform(run.findings, std::back_inserter(codes), &stats::Finding::code);
    row.insert(row.end(), {run.bottleneck, std::to_string(run.repeat),
                           run.status == Status::kPassed ? "passed" : "failed", run.failure,
                           fmt::format("{}", fmt::join(codes, " ")), run.file});
  }
  return table_csv(table);
}

std::string sweep_page(const Sweep& sweep) {
  std::vector<std::string> figures;
  std::ranges::transform(sweep_charts(sweep), std::back_inserter(figures), chart_svg, &NamedChart::chart);
  const Row names = varied_names(sweep);
  const std::string repeats =
      has_repeats(sweep) && !names.empty()
          ? html_note(
                "Each figure is the median of its repeats. Whiskers reach from the lowest to the highest.")
          : "";
  const bool has_figures = std::ranges::any_of(
      sweep.runs, [](const SweepRun& run) { return run.figures.contains("request_rate"); });
  const std::string no_charts = has_figures ? html_note("There are too many combinations to chart.") : "";
  const std::string units = html_note(
      "Mbps and bytes count the bodies of valid exchanges. Link figures count every frame, out from the "
      "client and back. Server CPU is in percent of one core.");
  return html_page(
      title_or(sweep.title, names.empty() ? "Study" : fmt::format("Study of {}", fmt::join(names, " by "))),
      sweep.date,
      html_verdict(sweep.passed(), verdict_text(sweep)) + html_tiles(headline_figures(sweep)) +
          html_section("Failures", html_list(failures(sweep))) +
          html_section("Warnings", html_list(warnings(sweep))) +
          html_section("Charts", figures.empty() ? no_charts : repeats + html_figures(figures)) +
          html_section("Figures", median_tables_html(sweep) + units) +
          html_section("Method", html_facts({{"Command", sweep.command}, {"Machine", sweep.machine}})));
}

}  // namespace hello::report
