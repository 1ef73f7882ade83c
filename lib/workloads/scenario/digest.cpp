#include <nlohmann/json.hpp>

#include "cli/secrets.hpp"
#include "json/document.hpp"
#include "workloads/scenario/scenario.hpp"

namespace hello::load::scenario {
namespace {

using DigestedJson = nlohmann::ordered_json;

/// Moves the cells of a table's secret columns, such as `password`, to the hidden values.
void hide_columns(DigestedJson& table, InputDigest& digest) {
  const DigestedJson columns = table["columns"];
  for (std::size_t i = 0; columns.is_array() && i < columns.size(); ++i) {
    if (!columns[i].is_string() || !is_secret_name(columns[i].get<std::string>())) continue;
    for (DigestedJson& row : table["rows"]) {
      if (row.is_array() && i < row.size()) digest.add_hidden(std::exchange(row[i], nullptr).dump());
    }
  }
}

/// `is_secret` says that `value` stands, at some depth, under a secret's name.
void add_value(DigestedJson& value, bool is_secret, InputDigest& digest) {
  if (value.is_primitive()) {
    const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    // `Bearer ${token}` only refers to a secret.
    const std::size_t reference = text.find("${");
    const bool only_refers = text.ends_with('}') && (reference == 0 || text.starts_with("Bearer ${"));
    return is_secret && !only_refers ? digest.add_hidden(text) : digest.add(value.type_name(), text);
  }
  if (value.contains("secret") && value["secret"] == true) is_secret = true;
  if (value.contains("columns") && value.contains("rows")) hide_columns(value, digest);
  digest.add(value.type_name(), std::to_string(value.size()));
  for (const auto& member : value.items()) {
    if (value.is_object()) digest.add("name", member.key());
    add_value(member.value(), is_secret || is_secret_name(member.key()), digest);
  }
}

}  // namespace

void digest_scenario(std::string_view text, InputDigest& digest) {
  // Stored results hold digests of numbers as nlohmann spells them.
  DigestedJson document = DigestedJson::parse(json::parse(text, kScenarioRules).dump());
  if (document.is_object()) document.erase("description");
  add_value(document, false, digest);
}

void digest_scenario_files(const Scenario& scenario, InputDigest& digest) {
  for (std::size_t i = 0; i < scenario.slots.size(); ++i) {
    const Slot& slot = scenario.slots[i];
    if (!slot.source || scenario.sources[*slot.source].file.empty()) continue;
    const Source& source = scenario.sources[*slot.source];
    std::string column;
    for (std::size_t row = 0; row < source.table.rows(); ++row)
      column.append(source.table.cell(row, i - source.first_slot)).push_back('\0');
    slot.is_secret || is_secret_name(slot.name) ? digest.add_hidden(column) : digest.add("column", column);
  }
  const Values blanks(scenario.slots.size());
  std::string body;
  for (const Step& step : scenario.steps) {
    if (!step.sends_file) continue;
    // A form's secret fields are in the body too, where the digest would not recognise them.
    const std::string_view bytes = step.body.render(blanks, body);
    step.secret_fields.empty() ? digest.add("file", bytes) : digest.add_hidden(bytes);
  }
}

}  // namespace hello::load::scenario
