#include <fmt/format.h>

#include "base/text.hpp"
#include "workloads/scenario/reader.hpp"

namespace hello::load::scenario {
namespace {

using Test = JsonCheck::Test;
using Type = JsonValue::Type;

void read_statuses_of(const Source& source, std::size_t slot, Step& step) {
  step.status_slot = slot;
  for (std::size_t row = 0; row < source.table.rows(); ++row) {
    const std::string_view cell = source.table.cell(row, slot - source.first_slot);
    if (step.status_by_value.contains(cell)) continue;
    step.status_by_value.emplace(cell, step.statuses.size());
    try {
      step.statuses.emplace_back(cell);
    } catch (const UsageError& error) {
      if (source.file.empty()) throw;
      throw UsageError(fmt::format("{} {}", source.describe_row(row), error.what()));
    }
  }
}

void read_status(Reader& reader, const Node& node) {
  std::string text;
  for (const Node& item : one_or_more(node, 500)) {
    text.append(text.empty() ? "" : ",");
    text += to_double(item.text()) ? std::to_string(item.integer(100, 599)) : std::string(trim(item.text()));
  }
  node.blame([&] {
    if (!text.starts_with("${") || !text.ends_with('}')) {
      reader.step().statuses.emplace_back(text);
      return;
    }
    const std::size_t slot =
        reader.resolve(trim(std::string_view(text).substr(2, text.size() - 3)), Place::kText);
    const std::optional<std::size_t> index = reader.scenario.slots[slot].source;
    if (!index || reader.scenario.sources[*index].kind != Source::Kind::kTable)
      throw UsageError("take a status from a list or a table's column");
    read_statuses_of(reader.scenario.sources[*index], slot, reader.step());
  });
}

void read_expected_headers(Reader& reader, const Node& headers) {
  for (const Node& field : headers.members()) {
    if (!http::is_token(field.name())) field.refuse("write a header's name without spaces or a colon");
    if (!http::is_field_value(field.text())) field.refuse("remove the line break or control character");
    reader.step().expected_headers.push_back(
        {field.name(), reader.compile(field, trim(field.text()), Place::kText)});
  }
}

/// A pointer that can never match must not pass as `"exists": false`.
void check_pointer(const Node& node, std::string_view pointer) {
  if (!pointer.empty() && !pointer.starts_with('/')) node.refuse("write a JSON pointer, like /items/0/id");
  if (pointer.find("${") != std::string_view::npos) node.refuse("a JSON pointer takes no variables");
  for (std::size_t at = 0; (at = pointer.find('~', at)) != std::string_view::npos; ++at) {
    const std::string_view escape = pointer.substr(at, 2);
    if (escape != "~0" && escape != "~1")
      node.refuse("in a JSON pointer, write ~ as ~0, and a name's / as ~1");
  }
}

void read_json_value(Reader& reader, const Node& node, const std::string& pointer) {
  const json::Value& value = node.value();
  JsonCheck check{.pointer = pointer, .type = value.type};
  check.number = value.is_number() ? node.number() : static_cast<long double>(value.items.size());
  if (value.is_string() || value.type == Type::kBoolean)
    check.text = reader.compile(node, value.text, Place::kText);
  reader.step().json_checks.push_back(std::move(check));
  if (!value.is_structured()) return;
  std::size_t index = 0;
  for (const Node& child : value.is_object() ? node.members() : node.elements()) {
    const std::string step = value.is_object() ? child.name() : std::to_string(index++);
    read_json_value(reader, child, pointer + json::pointer_step(step));
  }
}

void read_json_conditions(Reader& reader, const Node& node) {
  const std::string& pointer = node.name();
  // In the order of JsonCheck::Test.
  const std::vector<std::string_view> names = {"equals",     "min",        "max",   "length",
                                               "min_length", "max_length", "exists"};
  const std::vector<Node> conditions = node.members();
  if (conditions.empty()) node.refuse(R"(give a condition; to expect an empty object, write {"equals": {}})");
  node.allow_only(names);
  for (const Node& condition : conditions) {
    JsonCheck check{pointer, static_cast<Test>(std::ranges::find(names, condition.name()) - names.begin())};
    if (check.test == Test::kEquals) {
      read_json_value(reader, condition, pointer);
      continue;
    }
    if (check.test == Test::kExists) {
      if (!condition.boolean()) check.test = Test::kAbsent;
      if (check.test == Test::kAbsent && conditions.size() > 1)
        node.refuse("what does not exist meets no other condition");
    } else if (check.test == Test::kMin || check.test == Test::kMax) {
      check.number = condition.number();
    } else {
      check.number = static_cast<long double>(condition.integer(0, kMaxInspectedBody));
    }
    reader.step().json_checks.push_back(std::move(check));
  }
  for (const auto& [least, most] : {std::pair("min", "max"), std::pair("min_length", "max_length")}) {
    const auto low = node.find(least);
    const auto high = node.find(most);
    if (low && high && low->number() > high->number())
      node.refuse(fmt::format("{} is greater than {}", least, most));
  }
}

void read_json_checks(Reader& reader, const Node& node) {
  if (node.members().empty()) node.refuse(R"(this would check nothing; add a place, like "/state": "done")");
  for (const Node& member : node.members()) {
    check_pointer(member, member.name());
    member.is_object() ? read_json_conditions(reader, member)
                       : read_json_value(reader, member, member.name());
  }
}

Regex read_pattern(const Node& node) {
  const std::string& text = node.text();
  return node.blame([&] {
    if (text.empty()) throw UsageError("an empty pattern would match anything; leave it out");
    if (text.find("${") != std::string::npos)
      throw UsageError(R"(a pattern takes no variables; to match ${ itself, write \\$\\{)");
    return Regex(text);
  });
}

}  // namespace

void read_expectation(Reader& reader, const Node& node) {
  node.allow_only({"status", "headers", "body", "body_contains", "body_matches", "json"});
  reader.step().checks_body =
      node.find("body") || node.find("body_contains") || node.find("body_matches") || node.find("json");
  if (const auto status = node.find("status")) read_status(reader, *status);
  if (const auto headers = node.find("headers")) read_expected_headers(reader, *headers);
  if (const auto body = node.find("body"))
    reader.step().expected_body = reader.compile(*body, body->text(), Place::kText);
  if (const auto part = node.find("body_contains")) {
    if (part->text().empty()) part->refuse("empty text would check nothing; leave it out");
    reader.step().expected_text = reader.compile(*part, part->text(), Place::kText);
  }
  if (const auto pattern = node.find("body_matches")) reader.step().expected_pattern = read_pattern(*pattern);
  if (const auto json = node.find("json")) read_json_checks(reader, *json);
}

void read_capture(Reader& reader, const Node& node) {
  // In the order of Capture::From.
  const std::vector<std::string_view> kinds = {"json", "header", "cookie", "regex"};
  node.allow_only({"json", "header", "cookie", "regex", "decode"});
  const std::optional<Node> whole = node.at_most_one_of({"json", "header", "cookie"});
  const Node given = whole ? *whole : node.exactly_one_of(kinds);
  Capture capture{static_cast<Capture::From>(std::ranges::find(kinds, given.name()) - kinds.begin()),
                  given.text()};
  if (const auto pattern = node.find("regex")) {
    capture.pattern = read_pattern(*pattern);
    if (capture.pattern->group_count() > 1)
      pattern->refuse("give one group to capture; write the others as (?:...)");
  }
  if (capture.from == Capture::From::kJson) {
    if (!capture.key.empty() && !capture.key.starts_with('/'))
      given.refuse("write a JSON pointer, like /data/token");
  } else if (whole && !http::is_token(capture.key)) {
    given.refuse("write a name without spaces or a colon");
  }
  if (const auto decode = node.find("decode")) {
    for (const Node& each : one_or_more(*decode, 8))
      capture.decodings.push_back(static_cast<Decoding>(each.choice(decoding_names())));
  }
  check_name(node, node.name());
  capture.slot = reader.add_slot(
      node, {.name = node.name(), .captured_by = reader.scenario.steps.size() - 1, .is_secret = true});
  reader.step().captures.push_back(std::move(capture));
}

}  // namespace hello::load::scenario
