#include "load/workloads/scenario/capture.hpp"

#include <simdjson.h>

#include <charconv>

#include "base/text.hpp"

namespace hello::load::scenario {
namespace {

std::string_view take_json(const ResponseCheck& response, std::string_view pointer, std::string& value) {
  if (response.body_size() > kLargestCapturedBody) return "a body over the limit of 1 MiB for captures";
  std::string_view body = response.kept_body();
  if (body.starts_with("\xef\xbb\xbf")) body.remove_prefix(3);
  thread_local simdjson::dom::parser parser;
  simdjson::dom::element root;
  simdjson::dom::element found;
  if (parser.parse(body.data(), body.size()).get(root) != simdjson::SUCCESS) return "a body that is not JSON";
  if (root.at_pointer(pointer).get(found) != simdjson::SUCCESS) return "JSON with nothing there";
  if (found.is_null() || found.is_object() || found.is_array()) return "null, an object or an array there";
  if (std::string_view text; found.get(text) == simdjson::SUCCESS) {
    value = text;
  } else if (std::int64_t number = 0; found.get(number) == simdjson::SUCCESS) {
    char digits[24];
    value.assign(digits, std::to_chars(std::begin(digits), std::end(digits), number).ptr);
  } else {
    value = simdjson::minify(found);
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

std::string_view Capture::take(const ResponseCheck& response, std::string& value) const {
  if (from == From::kJson) {
    if (const std::string_view problem = take_json(response, key, value); !problem.empty()) return problem;
  } else {
    const http::Headers& headers = response.kept_headers();
    const auto found = from == From::kHeader ? headers.find(key) : find_cookie(headers, key);
    if (!found) return "none of that name";
    value = *found;
  }
  if (value.size() > kLargestCapturedValue) return "a value over the limit of 64 KiB";
  return value.empty() ? "an empty value" : "";
}

std::string Capture::describe() const {
  return (from == From::kJson     ? "a JSON value at "
          : from == From::kHeader ? "the header "
                                  : "the cookie ") +
         key;
}

}  // namespace hello::load::scenario
