// Finds where a response gave a value that a later request sent.

#include "import/credentials.hpp"

#include <re2/re2.h>

#include <span>

#include "base/text.hpp"
#include "json/document.hpp"
#include "workloads/scenario/limits.hpp"

namespace hello::load::import {
namespace {

constexpr int kDeepestId = 3;
constexpr std::size_t kMostIdsInResponse = 50;

/// Fills in `value`, `name` and `pointer`. Outer members come first.
void collect(const json::Value& json, const std::string& place, int depth, std::vector<CreatedId>& ids) {
  static const RE2 kName(R"((?i:(.*[_-])?(id|uuid|guid))|.*[a-z](Id|ID|Uuid))");
  static const RE2 kIdShape(R"([\w-]+)");
  if (!json.is_object() || depth > kDeepestId) return;
  for (const json::Value& member : json.items) {
    if (ids.size() < kMostIdsInResponse && (member.is_string() || member.is_integer()) &&
        RE2::FullMatch(member.name, kName) && RE2::FullMatch(member.text, kIdShape)) {
      ids.push_back(
          {.value = member.text, .name = member.name, .pointer = place + json::pointer_step(member.name)});
    }
  }
  for (const json::Value& member : json.items)
    collect(member, place + json::pointer_step(member.name), depth + 1, ids);
}

std::vector<CreatedId> ids_in_response(const RecordedRequest& request) {
  std::vector<CreatedId> ids;
  if (request.method == "POST" && request.response && request.response->status / 100 == 2 &&
      request.response->body.size() <= scenario::kMaxInspectedBody) {
    if (const auto body = json::try_parse(request.response->body)) collect(*body, "", 1, ids);
  }
  return ids;
}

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

std::vector<CreatedId> find_created_ids(const std::vector<RecordedRequest>& requests) {
  std::vector<CreatedId> found;
  for (std::size_t step = 0; step < requests.size(); ++step) {
    const std::string_view path = requests[step].url.path_prefix();
    bool has_own_id = false;
    for (CreatedId& id : ids_in_response(requests[step])) {
      // The outermost `id` is that of what was made, and the rest are those of its relations.
      const bool is_own = iequals(id.name, "id") && !has_own_id;
      has_own_id |= is_own;
      const auto sends_it = [&](const RecordedRequest& request) { return sends(request, id.value); };
      if (id.value.size() < kShortestDistinctValue) {
        if (!is_own) continue;
        id.only_after = std::string(path) + "/";
      } else if (std::ranges::any_of(std::span(requests).first(step + 1), sends_it)) {
        continue;
      }
      if (is_own) id.name = std::string(path.substr(path.rfind('/') + 1)) + " id";
      id.step = step;
      found.push_back(std::move(id));
    }
  }
  return found;
}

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
