#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <span>

#include "base/text.hpp"
#include "services/stubs/mapping.hpp"
#include "services/stubs/members.hpp"

namespace hello::server::stubs {
namespace {

ScenarioStep read_step(const Json& mapping) {
  const Json* name = optional_member(mapping, "scenarioName");
  const auto state = [&](std::string_view member_name) -> std::optional<std::string> {
    const Json* member = optional_member(mapping, member_name);
    if (member == nullptr) return std::nullopt;
    if (name == nullptr || text_of(*name).empty())
      throw MappingError(*member, R"(this needs a "scenarioName")");
    return text_of(*member);
  };
  return {name != nullptr ? text_of(*name) : "", state("requiredScenarioState"), state("newScenarioState")};
}

Stub read_stub(const Json& mapping, const std::string& place, const BodyFileReader& read_body_file) {
  // Those from "id" on only describe the stub, or say how WireMock saves it.
  allow_only(mapping,
             {"request", "response", "name", "priority", "scenarioName", "requiredScenarioState",
              "newScenarioState", "id", "uuid", "metadata", "persistent", "insertionIndex", "$schema"});
  Stub stub{.label = place,
            .request = read_request(required_member(mapping, "request")),
            .reply = read_response(required_member(mapping, "response"), read_body_file),
            .step = read_step(mapping)};
  if (const Json* name = optional_member(mapping, "name"))
    stub.label = fmt::format("\"{}\" at {}", printable(text_of(*name), 60), place);
  if (const Json* priority = optional_member(mapping, "priority"))
    stub.priority = integer_of(*priority, INT_MIN, INT_MAX);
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
    const Json root = parse_json(text, Comments::kAllowed);
    const Json* list = root.find("mappings");
    if (list != nullptr) allow_only(root, {"mappings", "meta", "$schema"});
    if (root.is_array()) throw MappingError(root, R"(write several stubs as {"mappings": [...]})");
    std::vector<Stub> stubs;
    for (const Json& mapping : list != nullptr ? std::span(items_of(*list)) : std::span(&root, 1))
      stubs.push_back(read_stub(mapping, place_of(mapping.offset), read_body_file));
    return stubs;
  } catch (const MappingError& error) {
    throw UsageError(fmt::format("{}: {}", place_of(error.offset), error.what()));
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", printable(file), error.what()));
  }
}

}  // namespace hello::server::stubs
