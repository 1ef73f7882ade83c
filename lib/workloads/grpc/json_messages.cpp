#include "workloads/grpc/json_messages.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/transcode.hpp"

namespace hello::load::grpc {
namespace {

using Json = nlohmann::ordered_json;

/// libprotobuf takes no more, and writing JSON out recurses.
constexpr int kDeepest = 100;

Json parse(std::string_view text) {
  const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > kDeepest) throw UsageError(fmt::format("the JSON is nested more than {} deep", kDeepest));
    return true;
  };
  try {
    return Json::parse(text, limit_depth);
  } catch (const Json::parse_error& error) {
    throw UsageError(
        fmt::format(R"(not valid JSON at byte {}; write a message like {{"name": "value"}})", error.byte));
  } catch (const Json::out_of_range&) {
    throw UsageError("the JSON holds a number that is too large");
  }
}

}  // namespace

std::vector<std::string> split_json_messages(std::string_view text, bool split_array) {
  std::string storage;
  text = trim(to_utf8(text, "", storage));
  if (text.empty()) return {"{}"};
  const Json json = parse(text);
  if (!split_array || !json.is_array()) return {json.dump()};
  if (json.empty()) throw UsageError("the array holds no message");
  std::vector<std::string> items;
  items.reserve(json.size());
  for (const Json& item : json) items.push_back(item.dump());
  return items;
}

std::string with_plain_angle_brackets(std::string json) {
  if (json.find("\\u003") == std::string::npos) return json;
  std::string plain;
  for (std::string_view rest = json; !rest.empty();) {
    const bool is_bracket = rest.starts_with("\\u003c") || rest.starts_with("\\u003e");
    // Any other escape is copied whole, so that an escaped backslash starts no escape.
    const std::string_view piece = rest.substr(0, is_bracket ? 6 : rest.front() == '\\' ? 2 : 1);
    plain += !is_bracket ? piece : piece.back() == 'c' ? "<" : ">";
    rest.remove_prefix(piece.size());
  }
  return plain;
}

}  // namespace hello::load::grpc
