#include "study/manifest.hpp"

#include "json/document.hpp"

namespace hello::study {

std::string manifest_text(const Manifest& manifest) {
  constexpr std::size_t kLineWidth = 110;
  json::Value root;
  root.set("format", json::integer(1));
  root.set("command", json::string(manifest.command));
  root.set("inputs", json::string(manifest.inputs));
  root.set("machine", json::string(manifest.machine));
  root.set("date", json::string(manifest.date));
  json::Value& names = root.set("varied", json::array());
  for (const auto& [name, value] : manifest.runs.at(0).varied) names.items.push_back(json::string(name));
  json::Value& runs = root.set("runs", json::array());
  for (const report::SweepRun& run : manifest.runs) {
    json::Value& entry = runs.items.emplace_back();
    json::Value& values = entry.set("values", json::array());
    for (const auto& [name, value] : run.varied) values.items.push_back(json::string(value));
    entry.set("repeat", json::integer(run.repeat));
    entry.set("failure", json::string(run.failure));
  }
  return root.laid_out(kLineWidth) + "\n";
}

Manifest parse_manifest(std::string_view text) {
  const json::Document document(text, {.advice = "the file is damaged"});
  const json::Node root = document.root();
  if (root["format"].count() != 1) root["format"].refuse("this version reads only format 1");
  Manifest manifest{root["command"].text(), root["inputs"].text(), root["machine"].text(),
                    root["date"].text()};
  const std::vector<json::Node> names = root["varied"].elements(100);
  for (const json::Node& each : root["runs"].nonempty_elements()) {
    report::SweepRun& run = manifest.runs.emplace_back();
    const std::vector<json::Node> values = each["values"].elements();
    if (values.size() != names.size()) each["values"].refuse("must have one value for each varied flag");
    for (std::size_t i = 0; i < names.size(); ++i) run.varied.emplace_back(names[i].text(), values[i].text());
    run.repeat = static_cast<std::uint32_t>(each["repeat"].count(0, UINT32_MAX));
    run.failure = each["failure"].text();
  }
  return manifest;
}

}  // namespace hello::study
