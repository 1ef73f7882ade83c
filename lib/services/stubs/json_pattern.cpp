#include "services/stubs/json_pattern.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/errors.hpp"
#include "base/regex.hpp"
#include "base/text.hpp"

namespace hello::server::stubs {
namespace {

constexpr std::string_view kOptionalMember = "${json-unit.ignore-element}";
constexpr std::size_t kMostUnorderedItems = 1000;

std::function<bool(const json::Value&)> read_placeholder(const std::string& text) {
  constexpr std::string_view kRegex = "${json-unit.regex}";
  const auto of_type = [](json::Value::Type type) {
    return [type](const json::Value& value) { return value.type == type; };
  };
  if (text == "${json-unit.ignore}" || text == kOptionalMember)
    return [](const json::Value&) { return true; };
  if (text == "${json-unit.any-string}") return of_type(json::Value::Type::kString);
  if (text == "${json-unit.any-number}") return of_type(json::Value::Type::kNumber);
  if (text == "${json-unit.any-boolean}") return of_type(json::Value::Type::kBoolean);
  if (!text.starts_with(kRegex))
    throw UsageError(fmt::format("the placeholder {} is not supported", printable(text, 60)));
  return [regex = Regex(text.substr(kRegex.size()), Regex::Dot::kMatchesLineBreak)](
             const json::Value& value) { return value.is_string() && regex.matches(value.text); };
}

/// Gives each expected item an actual item of its own. Taking the first that fits would not do, since a
/// lenient item can take the only one that a stricter item fits, so it uses augmenting paths.
class Assignment {
 public:
  /// Adds an expected item with the actual items that fit it. Returns false if not all can have one.
  bool add(std::vector<const json::Value*> fitting) {
    fitting_.push_back(std::move(fitting));
    visited_.assign(fitting_.size(), false);
    return place(fitting_.size() - 1);
  }

 private:
  bool place(std::size_t expected) {
    if (visited_[expected]) return false;
    visited_[expected] = true;
    for (const json::Value* actual : fitting_[expected]) {
      if (holders_.try_emplace(actual, expected).second) return true;
    }
    return std::ranges::any_of(fitting_[expected], [&](const json::Value* actual) {
      const bool is_freed = place(holders_[actual]);
      if (is_freed) holders_[actual] = expected;
      return is_freed;
    });
  }

  std::vector<std::vector<const json::Value*>> fitting_;
  std::map<const json::Value*, std::size_t> holders_;
  std::vector<bool> visited_;
};

}  // namespace

JsonPattern::JsonPattern(json::Value expected, Leniency leniency)
    : expected_(std::move(expected)), leniency_(leniency) {
  read_placeholders(expected_);
}

void JsonPattern::read_placeholders(const json::Value& value) {
  if (value.is_string() && (value.text.starts_with("${json-unit.") || value.text.starts_with("#{json-unit.")))
    placeholders_[value.text] = read_placeholder(value.text);
  if (value.is_array() && leniency_.ignores_array_order && value.items.size() > kMostUnorderedItems)
    throw UsageError("with ignoreArrayOrder, an array is limited to 1,000 items");
  for (const json::Value& item : value.items) read_placeholders(item);
}

bool JsonPattern::is_equal(const json::Value& expected, const json::Value& actual) const {
  if (const auto found = placeholders_.find(expected.text); found != placeholders_.end())
    return found->second(actual);
  if (expected.type != actual.type) return false;
  if (expected.is_object()) return has_equal_members(expected, actual);
  if (expected.is_array()) return has_equal_items(expected, actual);
  return expected.type == json::Value::Type::kNumber ? json::is_same_number(expected, actual)
                                                     : expected.text == actual.text;
}

bool JsonPattern::has_equal_members(const json::Value& expected, const json::Value& actual) const {
  const auto is_met = [&](const json::Value& member) {
    const json::Value* found = actual.find(member.name);
    return found != nullptr ? is_equal(member, *found) : member.text == kOptionalMember;
  };
  const auto is_expected = [&](const json::Value& member) { return expected.find(member.name) != nullptr; };
  return std::ranges::all_of(expected.items, is_met) &&
         (leniency_.ignores_extra_elements || std::ranges::all_of(actual.items, is_expected));
}

bool JsonPattern::has_equal_items(const json::Value& expected, const json::Value& actual) const {
  const std::size_t count = expected.items.size();
  if (leniency_.ignores_extra_elements ? actual.items.size() < count : actual.items.size() != count)
    return false;
  if (!leniency_.ignores_array_order) {
    return std::equal(expected.items.begin(), expected.items.end(), actual.items.begin(),
                      [this](const json::Value& a, const json::Value& b) { return is_equal(a, b); });
  }
  Assignment assignment;
  for (const json::Value& item : expected.items) {
    // With as many choices as there are expected items, one is always left.
    std::vector<const json::Value*> fitting;
    for (auto each = actual.items.begin(); each != actual.items.end() && fitting.size() < count; ++each) {
      if (is_equal(item, *each)) fitting.push_back(&*each);
    }
    if (!assignment.add(std::move(fitting))) return false;
  }
  return true;
}

}  // namespace hello::server::stubs
