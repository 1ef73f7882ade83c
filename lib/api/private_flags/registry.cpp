#include <gflags/gflags.h>

#include <algorithm>
#include <functional>
#include <map>

#include "base/text.hpp"

namespace hello::private_flags {
namespace {

struct Flag {
  FlagVariable variable;
  std::function<void()> restore_default;
};

std::map<std::string_view, Flag>& registry() {
  static std::map<std::string_view, Flag> flags;
  return flags;
}

bool assign(bool& variable, std::string_view text) {
  const auto is_text = [&](std::string_view word) { return iequals(word, text); };
  variable = std::ranges::any_of(split("1,t,true,y,yes", ','), is_text);
  return variable || std::ranges::any_of(split("0,f,false,n,no", ','), is_text);
}

bool assign(std::uint64_t& variable, std::string_view text) {
  const auto number = to_unsigned(trim(text));
  variable = number.value_or(0);
  return number.has_value();
}

bool assign(std::string& variable, std::string_view text) {
  variable = text;
  return true;
}

}  // namespace

FlagRegisterer::FlagRegisterer(const char* name, FlagVariable variable) {
  const auto make_restorer = [](auto* target) -> std::function<void()> {
    return [target, initial = *target] { *target = initial; };
  };
  registry()[name] = {variable, std::visit(make_restorer, variable)};
}

bool GetCommandLineFlagInfo(const char* name, CommandLineFlagInfo* info) {
  const auto found = registry().find(name);
  if (found == registry().end()) return false;
  constexpr const char* kTypeNames[] = {"bool", "uint64", "string"};
  info->type = kTypeNames[found->second.variable.index()];
  return true;
}

std::string SetCommandLineOption(const char* name, const char* value) {
  const auto set = [&](auto* target) { return assign(*target, value); };
  return std::visit(set, registry().at(name).variable) ? "set" : "";
}

std::vector<std::string_view> flag_names() {
  std::vector<std::string_view> names;
  names.reserve(registry().size());
  for (const auto& [name, flag] : registry()) names.push_back(name);
  return names;
}

void restore_defaults() {
  for (const auto& [name, flag] : registry()) flag.restore_default();
}

}  // namespace hello::private_flags
