#include "services/stubs/matcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <vector>

#include "base/text.hpp"
#include "services/stubs/canonical_xml.hpp"
#include "services/stubs/json_path.hpp"
#include "services/stubs/json_pattern.hpp"
#include "services/stubs/members.hpp"
#include "services/stubs/regex.hpp"

// Each `read_` function gets the member that names the kind of matcher, and the object that it stands in.

namespace hello::server::stubs {
namespace {

Matcher negated(Matcher matcher) {
  return [inner = std::move(matcher)](Subject& subject) { return !inner(subject); };
}

Matcher read_equal_to(const Json& value, const Json& object) {
  return [expected = text_of(value), any_case = flag_of(object, "caseInsensitive")](Subject& subject) {
    return subject.text && (any_case ? iequals(*subject.text, expected) : *subject.text == expected);
  };
}

Matcher read_binary_equal_to(const Json& value, const Json&) {
  return
      [expected = base64_bytes_of(value)](Subject& subject) { return subject.text.value_or("") == expected; };
}

Matcher read_contains(const Json& value, const Json&) {
  return [part = text_of(value)](Subject& subject) {
    // Unlike string_view::find, memmem takes linear time whatever the text repeats.
    return subject.text && (part.empty() || ::memmem(subject.text->data(), subject.text->size(), part.data(),
                                                     part.size()) != nullptr);
  };
}

Matcher read_matches(const Json& value, const Json&) {
  return [regex = Regex(text_of(value))](Subject& subject) {
    return subject.text && regex.matches(*subject.text);
  };
}

Matcher read_absent(const Json& value, const Json& object) {
  if (!flag_of(object, value.name))
    throw UsageError(R"(write true; for any value at all, use "matches": ".*")");
  return [](Subject& subject) { return !subject.text; };
}

Matcher read_equal_to_json(const Json& value, const Json& object) {
  const JsonPattern::Leniency leniency{flag_of(object, "ignoreArrayOrder"),
                                       flag_of(object, "ignoreExtraElements")};
  Json expected = value.is_string() ? parse_json(value.text, Comments::kAllowed) : value;
  return [pattern = JsonPattern(std::move(expected), leniency)](Subject& subject) {
    const Json* actual = subject.json();
    return actual != nullptr && pattern.matches(*actual);
  };
}

Matcher read_equal_to_xml(const Json& value, const Json&) {
  return [expected = canonical_xml(text_of(value))](Subject& subject) {
    const std::string* actual = subject.xml();
    return actual != nullptr && *actual == expected;
  };
}

/// The texts that a matcher is given for what a path selected. A list is given item by item, unless the
/// matcher compares JSON.
bool any_selected_matches(const JsonPath& path, JsonPath::Nodes nodes, const Matcher& matcher,
                          bool compares_json, http::MemoryBudget::Share& memory) {
  const auto matches = [&](std::optional<std::string_view> text) {
    Subject subject(text, memory);
    return matcher(subject);
  };
  if (path.is_definite && !nodes.empty() && nodes.front()->type == Json::Type::kNull) nodes.clear();
  if (compares_json && !path.is_definite) {
    std::string list = "[";
    for (const Json* node : nodes) {
      list.append(list.size() > 1 ? "," : "").append(node->dump());
      if (list.size() > kMiB) break;  // Refused as too large when it is parsed.
    }
    return matches(list + ']');
  }
  if (!compares_json && path.is_definite && !nodes.empty() && nodes.front()->is_array()) {
    const Json& array = *nodes.front();
    nodes.clear();
    for (const Json& item : array.items) nodes.push_back(&item);
  }
  return std::ranges::any_of(
      nodes, [&](const Json* node) { return matches(node->is_structured() ? node->dump() : node->text); });
}

/// An expression alone asks that it selects something. With a matcher beside it, one of the values must
/// match.
Matcher read_json_path(const Json& value, const Json&) {
  JsonPath parsed =
      JsonPath::parse(text_of(value.is_object() ? required_member(value, "expression") : value));
  Json rest = value;
  std::erase_if(rest.items, [](const Json& member) { return member.name == "expression"; });
  const bool wants_absent = rest.find("absent") != nullptr;
  const bool compares_json = rest.find("equalToJson") != nullptr;
  Matcher inner = rest.items.empty() ? nullptr : read_matcher(rest);
  return [path = std::move(parsed), matcher = std::move(inner), wants_absent,
          compares_json](Subject& subject) {
    const Json* document = subject.json();
    if (document == nullptr) return wants_absent && !subject.text;
    Json length;
    const JsonPath::Nodes nodes = path.select(*document, *document, length);
    const bool is_missing = nodes.empty() || (path.is_definite && nodes.front()->type == Json::Type::kNull);
    if (wants_absent)
      return is_missing || (path.is_definite && nodes.front()->is_array() && nodes.front()->items.empty());
    return matcher ? any_selected_matches(path, nodes, matcher, compares_json, subject.memory) : !is_missing;
  };
}

Matcher read_and_or(const Json& value, const Json&) {
  std::vector<Matcher> list;
  std::ranges::transform(items_of(value), std::back_inserter(list), read_matcher);
  if (list.empty()) throw UsageError("list at least one matcher");
  return [matchers = std::move(list), needs_all = value.name == "and"](Subject& subject) {
    const auto holds = [&](const Matcher& matcher) { return matcher(subject); };
    return needs_all ? std::ranges::all_of(matchers, holds) : std::ranges::any_of(matchers, holds);
  };
}

struct Kind {
  std::string_view name;
  Matcher (*read)(const Json& value, const Json& object);
  std::string_view options[2] = {};
};

constexpr Kind kKinds[] = {
    {"equalTo", read_equal_to, {"caseInsensitive"}},
    {"binaryEqualTo", read_binary_equal_to},
    {"contains", read_contains},
    {"doesNotContain",
     [](const Json& value, const Json& object) { return negated(read_contains(value, object)); }},
    {"matches", read_matches},
    {"doesNotMatch",
     [](const Json& value, const Json& object) { return negated(read_matches(value, object)); }},
    {"absent", read_absent},
    {"equalToJson", read_equal_to_json, {"ignoreArrayOrder", "ignoreExtraElements"}},
    {"matchesJsonPath", read_json_path},
    {"equalToXml", read_equal_to_xml},
    {"and", read_and_or},
    {"or", read_and_or},
    {"not", [](const Json& value, const Json&) { return negated(read_matcher(value)); }},
};

}  // namespace

Matcher read_matcher(const Json& object) {
  if (!object.is_object() || object.items.empty())
    throw MappingError(object, R"(write a matcher here, like {"equalTo": "text"})");
  std::vector<std::string_view> names;
  std::ranges::transform(kKinds, std::back_inserter(names), &Kind::name);
  const Json* value = one_member_of(object, names);
  if (value == nullptr) {
    allow_only(object, names);
    throw MappingError(object.items.front(), "this matcher needs a value other than null");
  }
  const Kind& kind = *std::ranges::find(kKinds, value->name, &Kind::name);
  std::vector<std::string_view> allowed = {kind.name, kind.options[0], kind.options[1]};
  std::erase(allowed, "");
  allow_only(object, allowed);
  return blaming(*value, [&] { return kind.read(*value, object); });
}

}  // namespace hello::server::stubs
