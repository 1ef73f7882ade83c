#include "json/node.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "json/document.hpp"

namespace hello::json {

const Value& Node::value() const {
  if (missing_) document_->refuse(*value_, fmt::format("\"{}\" is missing", printable(*missing_, 60)));
  return *value_;
}

void Node::refuse(std::string_view problem) const {
  document_->refuse(value(), problem);
}

bool Node::is_placed(const UsageError& error) const {
  // A string may hold JSON of its own, whose errors have a place only in that string.
  const auto* placed = dynamic_cast<const Error*>(&error);
  return placed != nullptr && placed->document == document_;
}

const Value& Node::object() const {
  if (!value().is_object()) refuse("must be an object, in { }");
  return *value_;
}

Node Node::operator[](std::string_view name) const {
  if (missing_) return *this;
  if (const Value* member = value_->is_null() ? nullptr : object().find(name)) return with(*member);
  Node absent = *this;
  absent.missing_ = name;
  return absent;
}

std::optional<Node> Node::find(std::string_view name) const {
  const Value* member = object().find(name);
  if (member == nullptr || (member->is_null() && document_->rules().null_is_missing)) return std::nullopt;
  return with(*member);
}

Node Node::require(std::string_view name, std::string_view example) const {
  if (auto member = find(name)) return *member;
  refuse(fmt::format(R"("{}" is missing{})", name,
                     example.empty() ? "" : fmt::format(R"(; add it, like "{}": {})", name, example)));
}

std::optional<Node> Node::at_most_one_of(const std::vector<std::string_view>& names) const {
  std::optional<Node> found;
  for (const std::string_view name : names) {
    const std::optional<Node> member = find(name);
    if (member && found) refuse(fmt::format(R"(give "{}" or "{}", not both)", found->name(), name));
    if (member) found = member;
  }
  return found;
}

Node Node::exactly_one_of(const std::vector<std::string_view>& names) const {
  if (auto member = at_most_one_of(names)) return *member;
  refuse(fmt::format("give exactly one of {}", fmt::join(names, ", ")));
}

void Node::allow_only(const std::vector<std::string_view>& names) const {
  for (const Value& member : object().items) {
    if (std::ranges::find(names, member.name) == names.end())
      with(member).refuse("unknown member; " + suggest(member.name, names));
    if (const Value* last = value_->find(member.name); last != &member)
      with(*last).refuse("this member is given twice; keep one");
  }
}

std::vector<Node> Node::entries(std::size_t limit) const {
  if (value_->items.size() > limit) refuse(fmt::format("has more entries than the limit of {}", limit));
  std::vector<Node> nodes;
  nodes.reserve(value_->items.size());
  for (const Value& item : value_->items) nodes.push_back(with(item));
  return nodes;
}

std::vector<Node> Node::members() const {
  return with(object()).entries(document_->rules().most_entries);
}

std::vector<std::string> Node::names() const {
  std::vector<std::string> all;
  for (const Node& member : members()) all.push_back(member.name());
  return all;
}

std::vector<Node> Node::elements(std::optional<std::size_t> limit) const {
  if (!is_array()) refuse("must be an array, in [ ]");
  return entries(limit.value_or(document_->rules().most_entries));
}

std::vector<Node> Node::nonempty_elements(std::optional<std::size_t> limit) const {
  if (!is_array() || value_->items.empty()) refuse("must be an array, in [ ], with at least one element");
  return elements(limit);
}

const std::string& Node::text() const {
  if (!*this || value_->is_structured()) refuse("must be a string");
  return value_->text;
}

std::size_t Node::choice(const std::vector<std::string_view>& words) const {
  const auto found =
      std::ranges::find_if(words, [&](std::string_view word) { return iequals(word, trim(text())); });
  if (found == words.end()) refuse(fmt::format("must be one of {}", fmt::join(words, ", ")));
  return static_cast<std::size_t>(found - words.begin());
}

bool Node::boolean() const {
  const bool truth = iequals(value().text, "true");
  if (!truth && !iequals(value_->text, "false")) refuse("must be true or false");
  return truth;
}

long double Node::number() const {
  const std::optional<long double> number = value().to_number();
  if (!number) refuse("must be a number");
  return *number;
}

double Node::number(double least, double most) const {
  const std::optional<long double> number = value().to_number();
  if (!number || *number < least || *number > most)
    refuse(fmt::format("must be a number from {} to {}", least, most));
  return static_cast<double>(*number);
}

long double Node::whole_number(long double least, long double most) const {
  const std::optional<long double> number = value().to_number();
  if (!number || *number < least || *number > most || *number != std::floor(*number))
    refuse(fmt::format("must be a whole number from {:.0f} to {:.0f}", least, most));
  return *number;
}

std::int64_t Node::integer(std::int64_t least, std::int64_t most) const {
  return static_cast<std::int64_t>(whole_number(least, most));
}

std::uint64_t Node::count(double least, double most) const {
  return static_cast<std::uint64_t>(whole_number(least, most));
}

Duration Node::milliseconds(double most) const {
  return Duration(std::llround(number(0, most) * 1e6));
}

std::string suggest(std::string_view word, const std::vector<std::string_view>& names) {
  const std::string_view match = closest_match(word, names);
  if (!match.empty()) return fmt::format("did you mean \"{}\"?", match);
  return names.empty() ? "there are none"
                       : printable(fmt::format("choose from {}", fmt::join(names, ", ")), 300);
}

}  // namespace hello::json
