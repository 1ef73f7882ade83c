#include "services/stubs/json_pattern.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <unordered_map>
#include <vector>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "services/stubs/java_regex.hpp"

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
  return [regex = java_regex(text.substr(kRegex.size()))](const json::Value& value) {
    return value.is_string() && regex.matches(value.text);
  };
}

/// Calls `visit` with each string, number, truth value and null in `value`, and with a hash that equal ones
/// share.
template <typename Visit>
void for_each_scalar(const json::Value& value, Allowance& allowance, const Visit& visit) {
  allowance.spend_on(value);
  for (const json::Value& item : value.items) for_each_scalar(item, allowance, visit);
  if (value.is_structured()) return;
  visit(value, value.is_number() ? std::hash<double>()(to_double(value.text).value_or(0))
                                 : std::hash<std::string>()(value.text));
}

}  // namespace

/// Gives each expected item an actual item of its own. Taking the first that fits would not do, since a
/// lenient item can take the only one that a stricter item fits, so it uses augmenting paths.
class JsonPattern::Assignment {
 public:
  Assignment(const JsonPattern& pattern, const json::Value& expected, const json::Value& actual,
             Allowance& allowance)
      : pattern_(pattern),
        expected_(expected.items),
        actual_(actual.items),
        allowance_(allowance),
        holders_(actual_.size(), kFree),
        all_(actual_.size()),
        candidates_(expected_.size(), &all_) {
    allowance.spend(actual_.size() / 8);
    std::iota(all_.begin(), all_.end(), 0);
    if (expected_.size() > kFewItems) narrow_candidates();
  }

  bool places_all() {
    for (std::size_t item = 0; item < expected_.size(); ++item) {
      visited_.assign(expected_.size(), false);
      if (!place(item)) return false;
    }
    return true;
  }

 private:
  using Positions = std::vector<std::size_t>;  ///< In `actual_`.
  static constexpr std::size_t kFree = SIZE_MAX;
  static constexpr std::size_t kFewItems = 4;

  /// An item can fit only those that hold each of its literal values, so the rarest of these picks them.
  void narrow_candidates() {
    std::vector<std::pair<std::size_t, const Positions*>> literals;
    for (std::size_t item = 0; item < expected_.size(); ++item) {
      for_each_scalar(expected_[item], allowance_, [&](const json::Value& value, std::size_t hash) {
        if (!pattern_.placeholders_.contains(value.text)) literals.emplace_back(item, &by_scalar_[hash]);
      });
    }
    for (const std::size_t position : all_) {
      for_each_scalar(actual_[position], allowance_, [&](const json::Value&, std::size_t hash) {
        const auto found = by_scalar_.find(hash);
        if (found != by_scalar_.end() && (found->second.empty() || found->second.back() != position))
          found->second.push_back(position);
      });
    }
    for (const auto& [item, positions] : literals) {
      if (positions->size() < candidates_[item]->size()) candidates_[item] = positions;
    }
  }

  bool place(std::size_t item) {
    visited_[item] = true;
    allowance_.spend(candidates_[item]->size() / 8);
    for (const bool displaces : {false, true}) {
      for (const std::size_t position : *candidates_[item]) {
        const std::size_t holder = holders_[position];
        if (displaces ? holder == kFree || visited_[holder] : holder != kFree) continue;
        if (!pattern_.is_equal(expected_[item], actual_[position], allowance_)) continue;
        if (displaces && !place(holder)) continue;
        holders_[position] = item;
        return true;
      }
    }
    return false;
  }

  const JsonPattern& pattern_;
  const std::vector<json::Value>& expected_;
  const std::vector<json::Value>& actual_;
  Allowance& allowance_;
  std::vector<std::size_t> holders_;  ///< For each actual item, the expected one that has it.
  Positions all_;
  std::unordered_map<std::size_t, Positions> by_scalar_;
  std::vector<const Positions*> candidates_;  ///< For each expected item.
  std::vector<bool> visited_;
};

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

bool JsonPattern::is_equal(const json::Value& expected, const json::Value& actual,
                           Allowance& allowance) const {
  allowance.spend_on(actual);
  if (const auto found = placeholders_.find(expected.text); found != placeholders_.end())
    return found->second(actual);
  if (expected.type != actual.type) return false;
  if (expected.is_object()) return has_equal_members(expected, actual, allowance);
  if (expected.is_array()) return has_equal_items(expected, actual, allowance);
  return expected.is_number() ? json::is_same_number(expected, actual) : expected.text == actual.text;
}

bool JsonPattern::has_equal_members(const json::Value& expected, const json::Value& actual,
                                    Allowance& allowance) const {
  const auto is_met = [&](const json::Value& member) {
    allowance.spend(actual.items.size() / 16);
    const json::Value* found = actual.find(member.name);
    return found != nullptr ? is_equal(member, *found, allowance) : member.text == kOptionalMember;
  };
  const auto is_expected = [&](const json::Value& member) {
    allowance.spend(expected.items.size() / 16);
    return expected.find(member.name) != nullptr;
  };
  return std::ranges::all_of(expected.items, is_met) &&
         (leniency_.ignores_extra_elements || std::ranges::all_of(actual.items, is_expected));
}

bool JsonPattern::has_equal_items(const json::Value& expected, const json::Value& actual,
                                  Allowance& allowance) const {
  const std::size_t count = expected.items.size();
  if (leniency_.ignores_extra_elements ? actual.items.size() < count : actual.items.size() != count)
    return false;
  if (leniency_.ignores_array_order) return Assignment(*this, expected, actual, allowance).places_all();
  return std::equal(expected.items.begin(), expected.items.end(), actual.items.begin(),
                    [&](const json::Value& a, const json::Value& b) { return is_equal(a, b, allowance); });
}

}  // namespace hello::server::stubs
