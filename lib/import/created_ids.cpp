#include "import/created_ids.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.hpp"
#include "import/patterns.hpp"
#include "json/document.hpp"
#include "workloads/scenario/limits.hpp"

namespace hello::load::import {
namespace {

constexpr int kDeepestId = 3;
constexpr std::size_t kMostIdsInResponse = 50;

/// What `Orders`, `order_id` and `orderId` have in common. Empty for a bare `id`.
std::string stem_of(std::string_view word) {
  static const RE2 kOthers("[^a-z]+");
  static const RE2 kEnding("([eisy]|id|uuid|guid|pk)+$");
  std::string stem = to_lower(word);
  RE2::GlobalReplace(&stem, kOthers, "");
  RE2::Replace(&stem, kEnding, "");
  return stem;
}

bool is_id_name(const std::string& name) {
  static const RE2 kName(R"((?i:(.*[_-])?(id|uuid|guid|pk))|.*[a-z](Id|ID|Uuid))");
  return RE2::FullMatch(name, kName);
}

/// `orders` for `/orders/`, `/orders/new` and `/orders/7`.
std::string collection_of(std::string_view path) {
  static const RE2 kNoNoun(R"((?i)(add|new|create|save|submit|\d*)(\.\w+)?)");
  std::string noun;
  for (const std::string_view segment : split(path, '/')) {
    if (!RE2::FullMatch(std::string(segment), kNoNoun)) noun = segment.substr(0, segment.find('.'));
  }
  return noun;
}

/// Reads the response to one request that may have made something.
class IdFinder {
 public:
  explicit IdFinder(const RecordedRequest& request)
      : request_(request), collection_(collection_of(request.url.path())) {}

  std::vector<CreatedId> find(const RecordedResponse& response) {
    static const RE2 kLinkHeader("(?i)(content-|hx-|x-inertia-)?location|hx-redirect");
    for (const auto& [name, value] : response.headers) {
      if (RE2::FullMatch(name, kLinkHeader)) read_link(value, "header", name, response.status == 201);
    }
    if (response.body.size() <= scenario::kMaxInspectedBody) {
      if (const auto body = json::try_parse(response.body)) read_object(*body, "", 1);
    }
    return std::move(ids_);
  }

 private:
  void add(std::string value, std::string name, json::Value capture, std::vector<std::string> nouns) {
    static const RE2 kIdShape(R"([\w-]+)");
    if (ids_.size() < kMostIdsInResponse && RE2::FullMatch(value, kIdShape))
      ids_.push_back({std::move(value), std::move(name), 0, std::move(capture), std::move(nouns)});
  }

  /// Outer members come first.
  void read_object(const json::Value& object, const std::string& place, int depth) {
    static const RE2 kLinkName("(?i)href|self|location|next|(.*_|redirect)?(url|uri)|redirect(_?to)?");
    if (!object.is_object() || depth > kDeepestId) return;
    for (const json::Value& member : object.items) {
      const std::string pointer = place + json::pointer_step(member.name);
      if (member.is_string() && RE2::FullMatch(member.name, kLinkName))
        read_link(member.text, "json", pointer, /*ends_in_id=*/false);
      if (!(member.is_string() || member.is_integer()) || !is_id_name(member.name)) continue;
      json::Value capture;
      capture.set("json", json::string(pointer));
      const bool is_bare = stem_of(member.name).empty();
      // The outermost `id` is that of what was made, and the rest are those of its relations.
      if (is_bare && !std::exchange(has_own_id_, true)) {
        add(member.text, collection_ + " id", std::move(capture), {collection_, object.name});
      } else {
        add(member.text, member.name, std::move(capture), {is_bare ? object.name : member.name});
      }
    }
    for (const json::Value& member : object.items)
      read_object(member, place + json::pointer_step(member.name), depth + 1);
  }

  /// `kind` and `key` are those of a capture that takes the whole link.
  void read_link(std::string_view link, std::string_view kind, const std::string& key, bool ends_in_id) {
    const auto add_part = [&](std::string_view part, const std::string& noun) {
      const std::optional<std::string> pattern = pattern_for(link, part, "");
      if (!pattern) return;
      json::Value capture;
      capture.set(kind, json::string(key));
      capture.set("regex", json::string(*pattern));
      add(std::string(part), noun + " id", std::move(capture), {noun});
    };
    const std::string_view target = link.substr(0, link.find('#')).substr(http::origin_in(link).size());
    const std::string asked = std::string(request_.url.path()) + "/";
    std::string before = collection_;
    for (std::string_view rest = http::path_of(target); !rest.empty();) {
      const std::string_view whole = take_until(rest, '/');
      const std::string_view segment = whole.substr(0, whole.find('.'));
      if (segment.empty()) continue;
      if (asked.find("/" + std::string(whole) + "/") == std::string::npos &&
          (to_unsigned(segment) || (ends_in_id && rest.empty()) || is_slug(segment, before)))
        add_part(segment, before);
      before = segment;
    }
    for (std::string_view value : split(http::query_of(target), '&')) {
      const std::string name(take_until(value, '='));
      if (value.empty() || !(is_id_name(name) || stem_of(name) == stem_of(collection_))) continue;
      add_part(value, stem_of(name).empty() ? collection_of(http::path_of(target)) : name);
    }
  }

  /// A name such as `/posts/my-title`, which the server makes of what was sent.
  bool is_slug(std::string_view segment, std::string_view before) const {
    return stem_of(before) == stem_of(collection_) &&
           (std::ranges::any_of(segment, is_digit) ||
            to_lower(request_.body.value_or("")).find(longest_word(segment)) != std::string::npos);
  }

  const RecordedRequest& request_;
  const std::string collection_;
  bool has_own_id_ = false;
  std::vector<CreatedId> ids_;
};

}  // namespace

bool CreatedId::is_meant_by(std::string_view sent, std::string_view label, std::string_view path) const {
  if (sent != value) return false;
  if (value.size() >= kShortestDistinctValue) return true;
  const auto names_it = [&](std::string_view word) {
    return std::ranges::any_of(nouns, [&](const std::string& noun) {
      return !stem_of(noun).empty() && stem_of(word).ends_with(stem_of(noun));
    });
  };
  // In `/orders/edit?id=7`, the path says what the ID is of.
  if (!stem_of(label).empty() || !is_id_name(std::string(label))) return names_it(label);
  return std::ranges::any_of(split(path, '/'), [&](std::string_view segment) {
    return names_it(segment.substr(0, segment.find('.')));
  });
}

std::vector<CreatedId> find_created_ids(const std::vector<RecordedRequest>& requests,
                                        const GivenValues& given) {
  std::vector<CreatedId> found;
  for (std::size_t step = 0; step < requests.size(); ++step) {
    const RecordedRequest& request = requests[step];
    if (!request.response || request.response->status >= 400) continue;
    if (request.method != "POST" && request.response->status != 201) continue;
    for (CreatedId& id : IdFinder(request).find(*request.response)) {
      if (id.value.size() >= kShortestDistinctValue && given.first_use(id.value, step + 1) <= step) continue;
      id.step = step;
      found.push_back(std::move(id));
    }
  }
  return found;
}

bool may_be_created(const std::vector<RecordedRequest>& requests, std::size_t step, std::string_view noun,
                    std::string_view number) {
  if (!to_unsigned(number) || stem_of(noun).empty()) return false;
  const std::string part = "/" + std::string(noun) + "/" + std::string(number) + "/";
  for (std::size_t i = 0; i < step; ++i) {
    const std::string path = std::string(requests[i].url.path()) + "/";
    if (path.find(part) != std::string::npos) return false;
    if (requests[i].method == "POST" && stem_of(collection_of(path)) == stem_of(noun)) return true;
  }
  return false;
}

}  // namespace hello::load::import
