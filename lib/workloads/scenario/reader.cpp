#include "workloads/scenario/reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "json/document.hpp"

namespace hello::load::scenario {
namespace {

constexpr std::size_t kMaxSlots = 1000;

ThinkTime read_think_time(const Node& node) {
  const std::string& text = node.text();
  return node.blame([&] { return parse_think_time(text); });
}

Retry read_retry(const Node& node) {
  node.allow_only({"every", "for", "while_status"});
  const auto time = [&](const char* name, const char* example) {
    const Node member = node.require(name, example);
    const std::string& text = member.text();
    return member.blame([&] { return parse_positive_duration(text); });
  };
  Retry retry{.interval = time("every", R"("1s")"), .limit = time("for", R"("30s")")};
  if (const auto statuses = node.find("while_status")) {
    std::string list;
    for (const Node& status : statuses->elements()) list += fmt::format("{},", status.integer(100, 599));
    retry.while_status = statuses->blame([&] { return StatusSet(list); });
  }
  return retry;
}

void read_step(Reader& reader, const Node& node, ThinkTime default_think) {
  node.allow_only({"name", "weight", "method", "path", "url", "headers", "body", "json", "form", "multipart",
                   "body_file", "expect", "capture", "think", "retry"});
  Scenario& scenario = reader.scenario;
  Step& step = scenario.steps.emplace_back();
  const bool is_in_mix = scenario.is_mix && !reader.is_in_setup;
  if (const auto weight = node.find("weight")) {
    if (reader.is_in_setup) weight->refuse("every step of setup is sent once, so it takes no weight");
    if (!is_in_mix) weight->refuse(R"(a weight needs "order": "mix" at the top level)");
    step.weight = static_cast<std::uint64_t>(weight->integer(1, 1'000'000));
  }
  read_request(reader, node);
  if (const auto expect = node.find("expect")) read_expectation(reader, *expect);
  if (step.statuses.empty()) step.statuses.emplace_back();
  if (const auto captures = node.find("capture")) {
    if (is_in_mix)
      captures->refuse(R"(a mix has no later steps; use "order": "sequence", or capture in "setup")");
    for (const Node& capture : captures->members()) read_capture(reader, capture);
  }
  const auto think = node.find("think");
  step.think = think ? read_think_time(*think) : default_think;
  if (const auto retry = node.find("retry")) step.retry = read_retry(*retry);

  const auto name = node.find("name");
  step.name = name ? printable(name->text(), 80)
                   : fmt::format("{} {}", reader.is_in_setup ? "setup" : "step",
                                 scenario.steps.size() - scenario.setup_size);
  if (step.name.empty() || std::ranges::count(scenario.steps, step.name, &Step::name) > 1)
    node.refuse("give this step a name that no other has");
}

/// Throws if `source` can give `slot` a value that cannot stand in `place`.
void check_values(const Source& source, std::size_t slot, std::string_view name, Place place) {
  const bool is_text = source.kind == Source::Kind::kUuid || source.kind == Source::Kind::kRfc3339;
  if (is_text && place == Place::kJsonValue)
    throw UsageError(fmt::format("${{{}}} is text, so JSON needs quotes around it", name));
  if (place == Place::kJsonValue && source.json_columns.contains(slot - source.first_slot)) return;
  for (std::size_t row = 0; row < source.table.rows(); ++row) {
    const std::string_view value = source.table.cell(row, slot - source.first_slot);
    const std::string_view why =
        source.is_escaped ? why_unsafe(value, place) : why_unsafe_as_it_is(value, place);
    if (!why.empty())
      throw UsageError(
          fmt::format("{} of ${{{}}} cannot stand here: {}", source.describe_row(row), printable(name), why));
  }
}

}  // namespace

ThinkTime parse_think_time(std::string_view text) {
  const std::size_t dots = text.find("..");
  const std::string_view most = trim(dots == std::string_view::npos ? text : text.substr(dots + 2));
  const ThinkTime think{parse_duration(trim(text.substr(0, dots))), parse_duration(most),
                        to_double(most).has_value()};
  if (think.least > think.most)
    throw UsageError("write the shorter time first, each with its unit, like 500ms..2s");
  return think;
}

void check_name(const Node& node, std::string_view name) {
  if (!http::is_token(name)) node.refuse("make the name of letters, digits and underscores");
}

std::size_t Reader::add_slot(const Node& node, Slot slot) {
  std::vector<Slot>& slots = scenario.slots;
  if (std::ranges::count(slots, slot.name, &Slot::name) > 0)
    node.refuse("this name is taken; choose another");
  if (slots.size() == kMaxSlots) node.refuse("past the limit of 1,000 variables, columns and captures");
  slots.push_back(std::move(slot));
  return slots.size() - 1;
}

std::size_t Reader::resolve(std::string_view name, Place place) {
  std::vector<Slot>& slots = scenario.slots;
  const auto slot = std::ranges::find(slots, name, &Slot::name);
  if (slot == slots.end()) {
    if (std::ranges::count(scenario.sources, name, &Source::name) > 0)
      throw UsageError(fmt::format("${{{0}}} is a whole row; name a column, like ${{{0}.id}}", name));
    std::vector<std::string_view> names;
    names.reserve(slots.size());
    for (const Slot& known : slots) names.push_back(known.name);
    throw UsageError(fmt::format("${{{}}} is no variable, column or earlier capture; {}", printable(name, 40),
                                 json::suggest(name, names)));
  }
  const auto index = static_cast<std::size_t>(slot - slots.begin());
  const bool is_new_place = slot->places.insert(place).second;
  step().is_fixed = false;
  if (!slot->source) {
    step().needs.set(slot->captured_by);
    return index;
  }
  Source& source = scenario.sources[*slot->source];
  (is_in_setup ? source.is_used_in_setup : source.is_used_in_rounds) = true;
  if (is_new_place) check_values(source, index, name, place);
  return index;
}

std::string Reader::read_file(const Node& node) const {
  const std::string& name = node.text();
  if (name.empty() || name.find('\0') != std::string::npos) node.refuse("write the name of a file");
  return node.blame([&] { return context.read_file(name); });
}

Scenario read_scenario(std::string_view text, const http::ClientRequest& common, const ReadContext& context) {
  const json::Document document(text, kScenarioRules);
  const Node root = document.root();
  const auto format = root.find("format");
  if (format && to_double(format->text()) != 1.0) format->refuse("this version reads only format 1");
  root.allow_only({"format", "description", "order", "think", "cookies", "follow_redirects", "variables",
                   "setup", "steps"});
  root.require("format", "1");

  Reader reader{common, context};
  Scenario& scenario = reader.scenario;
  scenario.origins = context.origins.value_or(Origins(context.url, common.headers.find("Host").value_or("")));
  scenario.first_target = context.url.target;
  if (const auto cookies = root.find("cookies")) {
    scenario.renews_cookies =
        cookies->value().is_string() && cookies->choice({"true", "false", "round"}) == 2;
    scenario.keeps_cookies = scenario.renews_cookies || cookies->boolean();
  }
  if (const auto follow = root.find("follow_redirects")) scenario.follows_redirects = follow->boolean();
  if (const auto order = root.find("order")) scenario.is_mix = order->choice({"sequence", "mix"}) == 1;
  const auto think = root.find("think");
  const ThinkTime default_think = think ? read_think_time(*think) : ThinkTime();
  const auto setup = root.find("setup");
  const Node steps = root.require("steps", R"([{"path": "/"}])");

  const auto variables_node = root.find("variables");
  const std::vector<Node> variables = variables_node ? variables_node->members() : std::vector<Node>();
  const std::string steps_json = steps.value().dump() + (setup ? setup->value().dump() : "");
  for (const Node& variable : variables) read_variable(reader, variable, steps_json);

  if (setup && setup->value().dump() != "[]") {
    reader.is_in_setup = true;
    for (const Node& step : setup->nonempty_elements(kMaxSteps)) read_step(reader, step, default_think);
    reader.is_in_setup = false;
    scenario.setup_size = scenario.steps.size();
  }
  for (const Node& step : steps.nonempty_elements(kMaxSteps)) read_step(reader, step, default_think);
  for (std::size_t i = 0; i < variables.size(); ++i)
    check_enough_rows(reader, variables[i], scenario.sources[i]);
  return std::move(scenario);
}

}  // namespace hello::load::scenario
