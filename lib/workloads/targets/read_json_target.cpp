#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "workloads/common/json_error.hpp"
#include "workloads/targets/target_list.hpp"

namespace hello::load {
namespace {

using Json = nlohmann::json;

const std::string& text_of(const Json& value, std::string_view name) {
  if (!value.is_string()) throw UsageError(fmt::format("\"{}\" must be text", printable(name, 40)));
  return value.get_ref<const std::string&>();
}

void read_headers(const Json& headers, WrittenTarget& target) {
  if (!headers.is_object()) throw UsageError(R"(write "header" like {"Accept": ["text/plain"]})");
  for (const auto& header : headers.items()) {
    // nlohmann iterates over a single value as over a list of one.
    for (const Json& value : header.value())
      target.add_header(header.key(), trim(text_of(value, header.key())));
  }
}

Json parse(std::string_view line) {
  try {
    return Json::parse(line);
  } catch (const Json::exception& error) {
    throw UsageError(
        fmt::format("{}; write one whole JSON object on each line, and a body in a file as @file",
                    json_error_cause(error.what())));
  }
}

}  // namespace

WrittenTarget read_json_target(std::string_view line, TargetList& list) {
  const Json object = parse(line);
  WrittenTarget target;
  for (const auto& member : object.items()) {
    const std::string& name = member.key();
    if (member.value().is_null()) continue;
    if (name == "url") {
      target.url = trim(text_of(member.value(), name));
    } else if (name == "method") {
      target.method = http::usual_spelling(text_of(member.value(), name));
      if (!http::is_token(target.method)) throw UsageError("write a method like GET or POST");
    } else if (name == "header") {
      read_headers(member.value(), target);
    } else if (name == "body") {
      std::optional<std::string> body = from_base64(text_of(member.value(), name));
      if (!body) throw UsageError("\"body\" must be in base64");
      if (!body->empty()) target.body = list.keep_body(std::move(*body));
    } else {
      throw UsageError(fmt::format(
          R"(unknown member "{}"; a target has "method", "url", "header" and "body")", printable(name, 40)));
    }
  }
  if (target.url.empty()) throw UsageError("the target has no \"url\"");
  return target;
}

}  // namespace hello::load
