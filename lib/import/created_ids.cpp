// Finds the IDs of what a recording made.

#include "import/credentials.hpp"

#include <re2/re2.h>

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

}  // namespace

std::vector<CreatedId> find_created_ids(const std::vector<RecordedRequest>& requests,
                                        const GivenValues& given) {
  std::vector<CreatedId> found;
  for (std::size_t step = 0; step < requests.size(); ++step) {
    const std::string_view path = requests[step].url.path_prefix();
    bool has_own_id = false;
    for (CreatedId& id : ids_in_response(requests[step])) {
      // The outermost `id` is that of what was made, and the rest are those of its relations.
      const bool is_own = iequals(id.name, "id") && !has_own_id;
      has_own_id |= is_own;
      if (id.value.size() < kShortestDistinctValue) {
        if (!is_own) continue;
        id.only_after = std::string(path) + "/";
      } else if (given.first_use(id.value, step + 1) <= step) {
        continue;
      }
      if (is_own) id.name = std::string(path.substr(path.rfind('/') + 1)) + " id";
      id.step = step;
      found.push_back(std::move(id));
    }
  }
  return found;
}

}  // namespace hello::load::import
