#include "workloads/grpc/json_messages.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/transcode.hpp"
#include "json/document.hpp"

namespace hello::load::grpc {
namespace {

/// libprotobuf takes no deeper nesting.
constexpr json::Rules kMessageRules{
    .allows_repeats = false, .deepest = 100, .advice = R"(write a message like {"name": "value"})"};

}  // namespace

std::vector<std::string> split_json_messages(std::string_view text, bool split_array) {
  std::string storage;
  text = trim(to_utf8(text, "", storage));
  if (text.empty()) return {"{}"};
  const json::Value json = json::parse(text, kMessageRules);
  if (!split_array || !json.is_array()) return {json.dump()};
  if (json.items.empty()) throw UsageError("the array holds no message");
  std::vector<std::string> items;
  items.reserve(json.items.size());
  for (const json::Value& item : json.items) items.push_back(item.dump());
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
