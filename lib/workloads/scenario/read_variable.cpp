#include <fmt/format.h>

#include "base/text.hpp"
#include "base/transcode.hpp"
#include "base/units.hpp"
#include "json/document.hpp"
#include "workloads/scenario/reader.hpp"
#include "workloads/scenario/table.hpp"

namespace hello::load::scenario {
namespace {

using Kind = Source::Kind;

constexpr std::size_t kMaxInlineRows = 100'000;
constexpr std::size_t kMaxInlineColumns = 1000;
constexpr std::int64_t kLargestNumber = 1'000'000'000'000'000;

/// The names that follow `${variable.` in the steps, each once.
std::vector<std::string> used_columns(std::string_view variable, std::string_view steps_json) {
  const std::string prefix = std::string(variable) + ".";
  std::set<std::string> columns;
  for (std::size_t at = 0; (at = steps_json.find("${", at)) != std::string_view::npos; at += 2) {
    if (steps_json[at - 1] == '$') continue;
    const std::string_view start = steps_json.substr(at + 2, 200);
    const std::size_t end = start.find_first_of("}\"");
    if (end == std::string_view::npos || start[end] != '}') continue;
    const std::string_view name = trim(start.substr(0, end));
    if (name.starts_with(prefix) && columns.size() <= kMaxInlineColumns)
      columns.emplace(name.substr(prefix.size()));
  }
  return {columns.begin(), columns.end()};
}

/// Adds the columns that `names` lists to those that are read, if no step uses them.
void mark_json_columns(const Node& names, std::vector<std::string>& columns, Source& source) {
  for (const Node& name : one_or_more(names, kMaxInlineColumns)) {
    const auto is_named = [&](const std::string& column) { return is_same_column(column, name.text()); };
    if (std::ranges::none_of(columns, is_named)) columns.push_back(name.text());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (is_named(columns[i])) source.json_columns.insert(i);
    }
  }
}

void check_json_cells(const Source& source, const std::vector<std::string>& columns) {
  for (const std::size_t column : source.json_columns) {
    for (std::size_t row = 0; row < source.table.rows(); ++row) {
      if (json::try_parse(source.table.cell(row, column))) continue;
      throw UsageError(fmt::format("line {}: the cell under \"{}\" is not JSON", source.table.line(row),
                                   printable(columns[column], 40)));
    }
  }
}

void read_csv_file(const Reader& reader, const Node& variable, const Node& file,
                   const std::vector<std::string>& columns, Source& source) {
  const auto charset_node = variable.find("charset");
  const std::string charset = charset_node ? charset_node->text() : "";
  const std::string bytes = reader.read_file(file);
  source.file = printable(file.text());
  try {
    std::string converted;
    source.table = read_csv(to_utf8(bytes, charset, converted), columns);
    check_json_cells(source, columns);
  } catch (const UsageError& error) {
    file.refuse(fmt::format("{}, {}", source.file, error.what()));
  }
}

/// Returns the names of the columns.
std::vector<std::string> read_table(const Node& table, Source& source) {
  table.allow_only({"columns", "rows"});
  std::vector<std::string> columns;
  for (const Node& column :
       table.require("columns", R"(["id", "status"])").nonempty_elements(kMaxInlineColumns)) {
    columns.push_back(column.text());
    check_name(column, source.name + "." + columns.back());
  }
  source.table = Table(columns.size());
  for (const Node& row : table.require("rows", "[[1, 200]]").nonempty_elements(kMaxInlineRows)) {
    const std::vector<Node> cells = row.nonempty_elements(kMaxInlineColumns);
    if (cells.size() != columns.size())
      row.refuse(fmt::format("give {} values, one per column", columns.size()));
    for (const Node& cell : cells) source.table.add_cell(cell.text());
    source.table.end_row();
  }
  return columns;
}

/// For the sources that have no columns.
void read_single_source(const Reader& reader, const Node& given, Source& source) {
  const auto add_value = [&](std::string_view value) {
    source.table.add_cell(value);
    source.table.end_row();
  };
  if (given.name() == "list") {
    for (const Node& value : given.nonempty_elements(kMaxInlineRows)) add_value(value.text());
  } else if (given.name() == "env") {
    const char* value = reader.context.environment(given.text().c_str());
    if (value == nullptr || *value == '\0') {
      given.refuse(fmt::format("the environment variable {} is {}", printable(given.text(), 80),
                               value == nullptr ? "not set" : "empty"));
    }
    add_value(value);
  } else if (given.name() == "counter") {
    source.kind = Kind::kCounter;
    source.least = given.integer(-kLargestNumber, kLargestNumber);
  } else if (given.name() == "range") {
    const std::vector<Node> ends = given.nonempty_elements(kMaxInlineRows);
    if (ends.size() != 2) given.refuse("write the least and the greatest value, like [1, 100]");
    source.kind = Kind::kRange;
    source.least = ends[0].integer(-kLargestNumber, kLargestNumber);
    source.most = ends[1].integer(source.least, kLargestNumber);
  } else if (given.name() == "uuid") {
    if (!given.boolean()) given.refuse("write true here, or leave the variable out");
    source.kind = Kind::kUuid;
  } else {
    constexpr Kind kTimes[] = {Kind::kRfc3339, Kind::kUnixSeconds, Kind::kUnixMilliseconds};
    source.kind = kTimes[given.choice({"rfc3339", "unix", "unix_ms"})];
  }
}

/// The fewest rounds that send the run's requests if none fails, or 0 if that cannot be known.
std::uint64_t fewest_rounds(const Scenario& scenario, const Demand& demand) {
  if (std::ranges::any_of(scenario.steps, [](const Step& step) { return step.retry.has_value(); })) return 0;
  if (scenario.setup_size > 0 && demand.users == 0) return 0;
  const std::uint64_t requests =
      demand.requests - std::min(demand.requests, demand.users * scenario.setup_size);
  const std::uint64_t round_size = scenario.is_mix ? 1 : scenario.steps.size() - scenario.setup_size;
  return (requests + round_size - 1) / round_size;
}

}  // namespace

void read_variable(Reader& reader, const Node& variable, std::string_view steps_json) {
  variable.allow_only({"list", "range", "counter", "table", "csv", "env", "uuid", "now", "order", "per",
                       "secret", "charset", "json", "escape"});
  const Node given =
      variable.exactly_one_of({"list", "range", "counter", "table", "csv", "env", "uuid", "now"});
  const bool has_columns = given.name() == "table" || given.name() == "csv";
  Source source{.name = variable.name(), .first_slot = reader.scenario.slots.size()};
  check_name(variable, has_columns ? source.name + "." : source.name);
  if (const auto per = variable.find("per")) source.is_per_user = per->choice({"round", "user"}) == 1;
  if (const auto order = variable.find("order")) {
    if (!has_columns && given.name() != "list")
      order->refuse("only a list, a table or a CSV file has an order");
    source.order = static_cast<Source::Order>(order->choice({"random", "sequence", "unique"}));
  }
  if (const auto charset = variable.find("charset"); charset && given.name() != "csv")
    charset->refuse("only a CSV file has a charset");
  if (const auto escape = variable.find("escape")) {
    if (!has_columns && given.name() != "list" && given.name() != "env")
      escape->refuse("only a list, a table, a CSV file or an environment variable can go unescaped");
    source.is_escaped = escape->boolean();
  }
  const std::optional<Node> json_columns = variable.find("json");
  if (json_columns && given.name() != "csv") json_columns->refuse("only a CSV file has columns of JSON");
  const bool is_secret = variable["secret"].is_true() || given.name() == "env";
  const auto add_slot = [&](const std::string& name) {
    reader.add_slot(variable,
                    {.name = name, .source = reader.scenario.sources.size(), .is_secret = is_secret});
  };

  std::vector<std::string> columns;
  if (given.name() == "table") {
    columns = read_table(given, source);
  } else if (given.name() == "csv") {
    columns = used_columns(source.name, steps_json);
    if (json_columns) mark_json_columns(*json_columns, columns, source);
  } else {
    read_single_source(reader, given, source);
    add_slot(source.name);
  }
  for (const std::string& column : columns) add_slot(source.name + "." + column);
  if (given.name() == "csv") read_csv_file(reader, variable, given, columns, source);
  reader.scenario.sources.push_back(std::move(source));
}

void check_enough_rows(const Reader& reader, const Node& variable, const Source& source) {
  if (source.order != Source::Order::kUnique || !source.is_used()) return;
  const Demand& demand = reader.context.demand;
  const std::uint64_t users = source.is_per_user || source.is_used_in_setup ? demand.users : 0;
  const std::uint64_t rounds =
      !source.is_per_user && source.is_used_in_rounds ? fewest_rounds(reader.scenario, demand) : 0;
  if (source.table.rows() >= users + rounds) return;
  variable.refuse(fmt::format(
      R"({} has {} rows, but "unique" needs {}, one for each {}; add rows, lessen the load, or use "order": "sequence")",
      source.file.empty() ? "it" : source.file, format_count(source.table.rows()),
      format_count(users + rounds),
      rounds == 0  ? "user"
      : users == 0 ? "round"
                   : "setup and round"));
}

}  // namespace hello::load::scenario
