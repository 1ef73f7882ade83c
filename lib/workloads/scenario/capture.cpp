#include "workloads/scenario/capture.hpp"

#include "base/text.hpp"

namespace hello::load::scenario {
namespace {

std::string_view take_json(JsonBody& json, std::string_view pointer, std::string& value) {
  using enum JsonValue::Type;
  if (!json.is_valid()) return "a body that is not JSON";
  const JsonValue found = json.at(pointer);
  if (!found.type) return "JSON with nothing there";
  if (found.type == kNull || found.type == kObject || found.type == kArray)
    return "null, an object or an array there";
  if (found.type == kNumber && found.text.empty()) {
    value = json.json_at(pointer);
  } else {
    value = found.text;
  }
  return "";
}

/// As in a browser, the last cookie of that name wins.
std::optional<std::string_view> find_cookie(const http::Headers& headers, std::string_view name) {
  std::optional<std::string_view> found;
  for (std::size_t i = 0; i < headers.size(); ++i) {
    if (!iequals(headers[i].name, "Set-Cookie")) continue;
    std::string_view line = headers[i].value;
    std::string_view pair = take_until(line, ';');
    if (trim(take_until(pair, '=')) == name) found = trim(pair);
  }
  return found;
}

}  // namespace

std::string_view Capture::take(const ResponseCheck& response, JsonBody& json, std::string& value) const {
  if (reads_body() && response.body_size() > kMaxInspectedBody)
    return "a body over the limit of 1 MiB for captures";
  if (from == From::kJson) {
    if (const std::string_view problem = take_json(json, key, value); !problem.empty()) return problem;
  } else if (pattern) {
    const auto found = pattern->extract(response.kept_body());
    if (!found) return "a body with no match";
    value = *found;
  } else {
    const http::Headers& headers = response.kept_headers();
    const auto found = from == From::kHeader ? headers.find(key) : find_cookie(headers, key);
    if (!found) return "none of that name";
    value = *found;
  }
  if (value.size() > kMaxCapturedValue) return "a value over the limit of 64 KiB";
  return value.empty() ? "an empty value" : "";
}

CheckFailure Capture::failure(std::string got) const {
  if (from == From::kJson) return {"capture", {"a JSON value", std::move(got)}, key};
  const char* what = from == From::kHeader   ? "the header "
                     : from == From::kCookie ? "the cookie "
                                             : "a match of ";
  return {"capture", {what + key, std::move(got)}};
}

}  // namespace hello::load::scenario
