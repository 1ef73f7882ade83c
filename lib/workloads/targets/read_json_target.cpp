#include "base/text.hpp"
#include "json/document.hpp"
#include "workloads/targets/target_list.hpp"

namespace hello::load {
namespace {

constexpr json::Rules kTargetRules{
    .null_is_missing = true,
    .advice = "write one whole JSON object on each line, and a body in a file as @file"};

void read_headers(const json::Node& headers, WrittenTarget& target) {
  for (const json::Node& header : headers.members()) {
    if (!header) continue;
    for (const json::Node& value : header.is_array() ? header.elements() : std::vector{header})
      target.add_header(header.name(), trim(value.text()));
  }
}

}  // namespace

WrittenTarget read_json_target(std::string_view line, TargetList& list) {
  const json::Document document(line, kTargetRules);
  const json::Node object = document.root();
  object.allow_only({"method", "url", "header", "body"});
  WrittenTarget target;
  target.url = trim(object.require("url", R"("/")").text());
  if (const auto method = object.find("method")) {
    target.method = http::usual_spelling(method->text());
    if (!http::is_token(target.method)) method->refuse("write a method like GET or POST");
  }
  if (const auto headers = object.find("header")) read_headers(*headers, target);
  if (const auto encoded = object.find("body")) {
    std::optional<std::string> body = from_base64(encoded->text());
    if (!body) encoded->refuse("must be in base64");
    if (!body->empty()) target.body = list.keep_body(std::move(*body));
  }
  return target;
}

}  // namespace hello::load
