#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "base/text.hpp"
#include "json/document.hpp"
#include "services/stubs/mapping.hpp"

namespace hello::server::stubs {
namespace {

ScenarioStep read_step(const json::Node& mapping) {
  const auto name = mapping.find("scenarioName");
  const auto state = [&](std::string_view member_name) -> std::optional<std::string> {
    const auto member = mapping.find(member_name);
    if (!member) return std::nullopt;
    if (!name || name->text().empty()) member->refuse(R"(this needs a "scenarioName")");
    return member->text();
  };
  return {name ? name->text() : "", state("requiredScenarioState"), state("newScenarioState")};
}

Stub read_stub(const json::Node& mapping, const std::string& place, const BodyFileReader& read_body_file) {
  // Those from "id" on only describe the stub, or say how WireMock saves it.
  mapping.allow_only({"request", "response", "name", "priority", "scenarioName", "requiredScenarioState",
                      "newScenarioState", "id", "uuid", "metadata", "persistent", "insertionIndex",
                      "$schema"});
  Stub stub{.label = place,
            .request = read_request(mapping.require("request")),
            .reply = read_response(mapping.require("response"), read_body_file),
            .step = read_step(mapping)};
  if (const auto name = mapping.find("name"))
    stub.label = fmt::format("\"{}\" at {}", printable(name->text(), 60), place);
  if (const auto priority = mapping.find("priority"))
    stub.priority = static_cast<int>(priority->integer(INT_MIN, INT_MAX));
  return stub;
}

}  // namespace

std::vector<Stub> read_mappings(std::string_view text, std::string_view file,
                                const BodyFileReader& read_body_file) {
  std::size_t counted = 0;
  std::size_t line = 1;
  // Offsets only grow, so the lines are counted once.
  const auto place_of = [&](std::size_t offset) {
    const std::string_view passed = text.substr(counted, std::max(offset, counted) - counted);
    line += static_cast<std::size_t>(std::ranges::count(passed, '\n'));
    counted += passed.size();
    return fmt::format("{}:{}", printable(file), line);
  };
  try {
    const json::Document document(text, {.allows_comments = true, .null_is_missing = true});
    const json::Node root = document.root();
    if (root.is_array()) root.refuse(R"(write several stubs as {"mappings": [...]})");
    const auto list = root.find("mappings");
    if (list) root.allow_only({"mappings", "meta", "$schema"});
    std::vector<Stub> stubs;
    for (const json::Node& mapping : list ? list->elements() : std::vector{root})
      stubs.push_back(read_stub(mapping, place_of(mapping.value().offset), read_body_file));
    return stubs;
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", printable(file), error.what()));
  }
}

}  // namespace hello::server::stubs
