#include "services/stubs/members.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "server/lag.hpp"

namespace hello::server::stubs {

MappingError::MappingError(const Json& value, std::string_view problem)
    : UsageError(value.name.empty() ? std::string(problem)
                                    : fmt::format("\"{}\": {}", printable(value.name, 60), problem)),
      offset(value.offset) {}

void allow_only(const Json& object, const std::vector<std::string_view>& names) {
  for (const Json& member : members_of(object)) {
    if (std::ranges::find(names, member.name) == names.end()) {
      const std::string_view meant = closest_match(member.name, names);
      throw MappingError(member,
                         fmt::format("this member is not supported; {}the members here are {}",
                                     meant.empty() ? "" : fmt::format("did you mean \"{}\"? All ", meant),
                                     fmt::join(names, ", ")));
    }
    if (const Json* last = object.find(member.name); last != &member)
      throw MappingError(*last, "this member is given twice; keep one");
  }
}

const Json* optional_member(const Json& object, std::string_view name) {
  const Json* member = object.find(name);
  return member != nullptr && member->type != Json::Type::kNull ? member : nullptr;
}

const Json& required_member(const Json& object, std::string_view name) {
  members_of(object);
  if (const Json* member = optional_member(object, name)) return *member;
  throw MappingError(object, fmt::format("\"{}\" is missing", name));
}

const Json* one_member_of(const Json& object, const std::vector<std::string_view>& names) {
  const Json* found = nullptr;
  for (const std::string_view name : names) {
    const Json* member = optional_member(object, name);
    if (member == nullptr) continue;
    if (found != nullptr)
      throw MappingError(*member, fmt::format("give this or \"{}\", not both", found->name));
    found = member;
  }
  return found;
}

const std::vector<Json>& members_of(const Json& object) {
  if (!object.is_object()) throw MappingError(object, "write an object here, in { }");
  return object.items;
}

const std::vector<Json>& items_of(const Json& array) {
  if (!array.is_array()) throw MappingError(array, "write an array here, in [ ]");
  return array.items;
}

const std::string& text_of(const Json& value) {
  if (value.is_structured() || value.type == Json::Type::kNull)
    throw MappingError(value, "write a string here");
  return value.text;
}

std::string base64_bytes_of(const Json& value) {
  std::string text = text_of(value);
  std::erase_if(text, [](char c) { return c == '\n' || c == '\r' || c == ' '; });
  text.append((4 - text.size() % 4) % 4, '=');
  auto bytes = from_base64(text);
  if (!bytes) throw MappingError(value, "this is not base64");
  return std::move(*bytes);
}

double number_of(const Json& value, double least, double most) {
  const auto number = to_double(trim(value.text));
  if (!number || *number < least || *number > most)
    throw MappingError(value, fmt::format("write a number from {:.0f} to {:.0f}", least, most));
  return *number;
}

int integer_of(const Json& value, int least, int most) {
  const double number = number_of(value, least, most);
  if (number != std::floor(number)) throw MappingError(value, "write a whole number");
  return static_cast<int>(number);
}

Duration milliseconds_of(const Json& value) {
  return from_seconds(number_of(value, 0, 1000 * to_seconds(Lag::kLongest)) / 1000);
}

bool flag_of(const Json& object, std::string_view name) {
  const Json* member = optional_member(object, name);
  if (member == nullptr) return false;
  if (!iequals(member->text, "true") && !iequals(member->text, "false"))
    throw MappingError(*member, "write true or false");
  return iequals(member->text, "true");
}

}  // namespace hello::server::stubs
