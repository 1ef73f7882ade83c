#include "study/manifest.hpp"

#include <nlohmann/json.hpp>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello::study {

using Json = nlohmann::json;

std::string manifest_text(const Manifest& manifest) {
  Json names = Json::array();
  for (const auto& [name, value] : manifest.runs.at(0).varied) names.push_back(name);
  Json runs = Json::array();
  for (const report::SweepRun& run : manifest.runs) {
    Json values = Json::array();
    for (const auto& [name, value] : run.varied) values.push_back(value);
    runs.push_back({{"values", values}, {"repeat", run.repeat}, {"failure", run.failure}});
  }
  const Json json{{"format", 1},
                  {"command", manifest.command},
                  {"inputs", manifest.inputs},
                  {"machine", manifest.machine},
                  {"date", manifest.date},
                  {"varied", names},
                  {"runs", runs}};
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Manifest parse_manifest(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    if (json.at("format").get<int>() != 1) throw UsageError("this version reads only format 1");
    Manifest manifest{json.at("command").get<std::string>(), json.at("inputs").get<std::string>(),
                      json.at("machine").get<std::string>(), json.at("date").get<std::string>()};
    const auto names = json.at("varied").get<std::vector<std::string>>();
    if (names.size() > 100) throw UsageError("it varies more than 100 flags");
    for (const Json& each : json.at("runs")) {
      report::SweepRun& run = manifest.runs.emplace_back();
      for (std::size_t i = 0; i < names.size(); ++i)
        run.varied.emplace_back(names[i], each.at("values").at(i).get<std::string>());
      run.repeat = each.at("repeat").get<std::uint32_t>();
      run.failure = each.at("failure").get<std::string>();
    }
    if (manifest.runs.empty()) throw UsageError("it lists no runs");
    return manifest;
  } catch (const Json::exception& error) {
    throw UsageError(printable(error.what()));
  }
}

}  // namespace hello::study
