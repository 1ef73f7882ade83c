#include "services/stubs/subject.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <vector>

#include "base/text.hpp"
#include "json/document.hpp"
#include "services/stubs/java_regex.hpp"
#include "services/stubs/json_path.hpp"
#include "services/stubs/json_pattern.hpp"

// Each `read_` function gets the member that names the kind of matcher, and the object that it stands in.

namespace hello::server::stubs {
namespace {

Matcher negated(Matcher matcher) {
  return [inner = std::move(matcher)](Subject& subject) { return !inner(subject); };
}

Matcher read_equal_to(const json::Node& value, const json::Node& object) {
  return [expected = value.text(), any_case = object["caseInsensitive"].is_true()](Subject& subject) {
    return subject.text && (any_case ? iequals(*subject.text, expected) : *subject.text == expected);
  };
}

Matcher read_binary_equal_to(const json::Node& value, const json::Node&) {
  return
      [expected = base64_bytes_of(value)](Subject& subject) { return subject.text.value_or("") == expected; };
}

Matcher read_contains(const json::Node& value, const json::Node&) {
  return [part = value.text()](Subject& subject) {
    // Unlike string_view::find, memmem takes linear time whatever the text repeats.
    return subject.text && (part.empty() || ::memmem(subject.text->data(), subject.text->size(), part.data(),
                                                     part.size()) != nullptr);
  };
}

Matcher read_matches(const json::Node& value, const json::Node&) {
  return [regex = java_regex(value.text())](Subject& subject) {
    return subject.text && regex.matches(*subject.text);
  };
}

Matcher read_absent(const json::Node& value, const json::Node&) {
  // WireMock itself writes "(absent)".
  if (iequals(value.text(), "false"))
    throw UsageError(R"(write true; for any value at all, use "matches": ".*")");
  return [](Subject& subject) { return !subject.text; };
}

Matcher read_equal_to_json(const json::Node& value, const json::Node& object) {
  const JsonPattern::Leniency leniency{object["ignoreArrayOrder"].is_true(),
                                       object["ignoreExtraElements"].is_true()};
  json::Value expected =
      value.value().is_string() ? json::parse(value.text(), {.allows_comments = true}) : value.value();
  return [pattern = JsonPattern(std::move(expected), leniency)](Subject& subject) {
    const json::Value* actual = subject.json();
    return actual != nullptr && pattern.matches(*actual, subject.allowance);
  };
}

Matcher read_equal_to_xml(const json::Node& value, const json::Node&) {
  return [expected = canonical_xml(value.text())](Subject& subject) {
    const std::string* actual = subject.xml();
    return actual != nullptr && *actual == expected;
  };
}

/// The texts that a matcher is given for what a path selected. A list is given item by item, unless the
/// matcher compares JSON.
bool any_selected_matches(const JsonPath& path, JsonPath::Nodes nodes, const Matcher& matcher,
                          bool compares_json, Allowance& allowance) {
  const auto matches = [&](std::optional<std::string_view> text) {
    Subject subject(text, allowance);
    return matcher(subject);
  };
  if (path.is_definite && !nodes.empty() && nodes.front()->is_null()) nodes.clear();
  if (compares_json && !path.is_definite) {
    std::string list = "[";
    for (const json::Value* node : nodes) {
      list.append(list.size() > 1 ? "," : "").append(node->dump());
      if (list.size() > kMiB) break;  // Refused as too large when it is parsed.
    }
    return matches(list + ']');
  }
  if (!compares_json && path.is_definite && !nodes.empty() && nodes.front()->is_array()) {
    const json::Value& array = *nodes.front();
    nodes.clear();
    for (const json::Value& item : array.items) nodes.push_back(&item);
  }
  return std::ranges::any_of(nodes, [&](const json::Value* node) {
    return matches(node->is_structured() ? node->dump() : node->text);
  });
}

/// An expression alone asks that it selects something. With a matcher beside it, one of the values must
/// match.
Matcher read_json_path(const json::Node& value, const json::Node&) {
  JsonPath parsed = JsonPath::parse((value.is_object() ? value.require("expression") : value).text());
  json::Value rest = value.value();
  std::erase_if(rest.items, [](const json::Value& member) { return member.name == "expression"; });
  const bool wants_absent = rest.find("absent") != nullptr;
  const bool compares_json = rest.find("equalToJson") != nullptr;
  Matcher inner = rest.items.empty() ? nullptr : read_matcher(value.with(rest));
  return [path = std::move(parsed), matcher = std::move(inner), wants_absent,
          compares_json](Subject& subject) {
    const json::Value* document = subject.json();
    if (document == nullptr) return wants_absent && !subject.text;
    json::Value length;
    const JsonPath::Nodes nodes = path.select(*document, subject, length);
    const bool is_missing = nodes.empty() || (path.is_definite && nodes.front()->is_null());
    if (wants_absent)
      return is_missing || (path.is_definite && nodes.front()->is_array() && nodes.front()->items.empty());
    return matcher ? any_selected_matches(path, nodes, matcher, compares_json, subject.allowance)
                   : !is_missing;
  };
}

Matcher read_and_or(const json::Node& value, const json::Node&) {
  std::vector<Matcher> list;
  std::ranges::transform(value.elements(), std::back_inserter(list), read_matcher);
  if (list.empty()) throw UsageError("list at least one matcher");
  return [matchers = std::move(list), needs_all = value.name() == "and"](Subject& subject) {
    const auto holds = [&](const Matcher& matcher) { return matcher(subject); };
    return needs_all ? std::ranges::all_of(matchers, holds) : std::ranges::any_of(matchers, holds);
  };
}

struct Kind {
  std::string_view name;
  Matcher (*read)(const json::Node& value, const json::Node& object);
  std::string_view options[2] = {};
};

constexpr Kind kKinds[] = {
    {"equalTo", read_equal_to, {"caseInsensitive"}},
    {"binaryEqualTo", read_binary_equal_to},
    {"contains", read_contains},
    {"doesNotContain",
     [](const json::Node& value, const json::Node& object) { return negated(read_contains(value, object)); }},
    {"matches", read_matches},
    {"doesNotMatch",
     [](const json::Node& value, const json::Node& object) { return negated(read_matches(value, object)); }},
    {"absent", read_absent},
    {"equalToJson", read_equal_to_json, {"ignoreArrayOrder", "ignoreExtraElements"}},
    {"matchesJsonPath", read_json_path},
    {"equalToXml", read_equal_to_xml},
    {"and", read_and_or},
    {"or", read_and_or},
    {"not", [](const json::Node& value, const json::Node&) { return negated(read_matcher(value)); }},
};

}  // namespace

Matcher read_matcher(const json::Node& object) {
  if (!object.is_object() || object.members().empty())
    object.refuse(R"(write a matcher here, like {"equalTo": "text"})");
  std::vector<std::string_view> names;
  std::ranges::transform(kKinds, std::back_inserter(names), &Kind::name);
  const auto value = object.at_most_one_of(names);
  if (!value) {
    const json::Node first = object.members().front();
    first.refuse(first ? "this matcher is not supported" : "this matcher needs a value other than null");
  }
  const Kind& kind = *std::ranges::find(kKinds, value->name(), &Kind::name);
  std::vector<std::string_view> allowed = {kind.name, kind.options[0], kind.options[1]};
  std::erase(allowed, "");
  // An option that is switched off asks for nothing.
  for (const json::Value& member : object.value().items) {
    if (member.is_null() || member.text == "false") allowed.emplace_back(member.name);
  }
  object.allow_only(allowed);
  return value->blame([&] { return kind.read(*value, object); });
}

std::string base64_bytes_of(const json::Node& value) {
  std::string text = value.text();
  std::erase_if(text, [](char c) { return c == '\n' || c == '\r' || c == ' '; });
  text.append((4 - text.size() % 4) % 4, '=');
  auto bytes = from_base64(text);
  if (!bytes) value.refuse("must be in base64");
  return std::move(*bytes);
}

}  // namespace hello::server::stubs
