// Finds where a response gave a value that a later request sent. The declaration is in credentials.hpp.

#include <re2/re2.h>

#include "base/text.hpp"
#include "import/credentials.hpp"
#include "json/document.hpp"
#include "workloads/scenario/limits.hpp"

namespace hello::load::import {
namespace {

std::optional<std::string> pointer_to(const json::Value& json, const std::string& value) {
  if ((json.is_string() || json.is_number()) && json.text == value) return "";
  for (std::size_t i = 0; i < json.items.size(); ++i) {
    if (const auto rest = pointer_to(json.items[i], value))
      return json::pointer_step(json.is_object() ? json.items[i].name : std::to_string(i)) + *rest;
  }
  return std::nullopt;
}

/// A pattern for a value in quotes that follows a name, as in a hidden field, a meta tag or a script.
std::optional<std::string> pattern_for(const std::string& body, std::string_view name,
                                       const std::string& value) {
  for (const std::string& anchor :
       {RE2::QuoteMeta(std::string(name)), std::string("(?i)[cx]srf"), std::string("(?i)token")}) {
    for (const char* rest :
         {R"re([^<>]*?(?:value|content)=["']([^"']+))re", R"re(\w*["']?\s*[:=]\s*["']([^"']+))re"}) {
      std::string found;
      if (RE2::PartialMatch(body, RE2(anchor + rest, RE2::Quiet), &found) && found == value)
        return anchor + rest;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::pair<std::string, std::string>> find_capture(const RecordedResponse& response,
                                                                std::string_view name,
                                                                const std::string& value) {
  for (const auto& [header, text] : response.headers) {
    if (text == value) return {{"header", header}};
    if (!iequals(header, "Set-Cookie")) continue;
    for (std::string_view line : split(text, '\n')) {
      const std::string_view cookie = trim(take_until(line, '='));
      if (trim(take_until(line, ';')) == value) return {{"cookie", std::string(cookie)}};
    }
  }
  if (response.body.size() > scenario::kMaxInspectedBody) return std::nullopt;
  if (const auto pointer = pointer_to(json::try_parse(response.body).value_or(json::Value()), value))
    return {{"json", *pointer}};
  if (response.body.find(value) == std::string::npos) return std::nullopt;
  if (const auto pattern = pattern_for(response.body, name, value)) return {{"regex", *pattern}};
  return std::nullopt;
}

}  // namespace hello::load::import
