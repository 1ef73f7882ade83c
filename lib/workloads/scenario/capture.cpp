#include "workloads/scenario/capture.hpp"

#include <utility>

#include "base/text.hpp"

namespace hello::load::scenario {
namespace {

std::string_view take_json(JsonBody& json, std::string_view pointer, Value& value) {
  using enum JsonValue::Type;
  if (!json.is_valid()) return "a body that is not JSON";
  const JsonValue found = json.at(pointer);
  if (!found.type) return "JSON with nothing there";
  if (found.type == kNull) return "null there";
  value.is_json = found.type == kObject || found.type == kArray;
  if (value.is_json || (found.type == kNumber && found.text.empty())) {
    value = json.json_at(pointer);
  } else {
    value = found.text;
  }
  return "";
}

/// As in a browser, the last cookie of that name wins.
std::optional<std::string_view> find_cookie(const http::Headers& headers, std::string_view name) {
  std::optional<std::string_view> found;
  for (const auto field : headers) {
    if (!iequals(field.name, "Set-Cookie")) continue;
    std::string_view line = field.value;
    std::string_view pair = take_until(line, ';');
    if (trim(take_until(pair, '=')) == name) found = trim(pair);
  }
  return found;
}

}  // namespace

std::string_view Capture::take(const ResponseCheck& response, JsonBody& json, Value& value) const {
  if (reads_body() && response.body_size() > kMaxInspectedBody)
    return "a body over the limit of 1 MiB for captures";
  const auto part_of = [this](std::string_view text) { return pattern ? pattern->extract(text) : text; };
  const http::Headers& headers = response.kept_headers();
  value.is_json = false;
  std::optional<std::string_view> part;
  if (from == From::kRegex) {
    part = part_of(response.kept_body());
    if (!part) return "a body with no match";
  } else if (from == From::kJson) {
    if (const std::string_view problem = take_json(json, key, value); !problem.empty()) return problem;
    part = part_of(value);
  } else if (from == From::kHeader) {
    if (!headers.find(key)) return "none of that name";
    for (std::size_t i = 0; i < headers.size() && !part; ++i) {
      if (iequals(headers[i].name, key)) part = part_of(headers[i].value);
    }
  } else {
    const std::optional<std::string_view> cookie = find_cookie(headers, key);
    if (!cookie) return "none of that name";
    part = part_of(*cookie);
  }
  if (!part) return "a value with no match";
  value = *part;
  if (pattern || !decodings.empty()) value.is_json = false;
  for (const Decoding decoding : decodings) {
    std::optional<std::string> plain = decoded(value, decoding);
    if (!plain) return "a value that cannot be decoded";
    value = std::move(*plain);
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
