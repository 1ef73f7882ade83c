#include "import/step_body.hpp"

#include <re2/re2.h>

#include "base/text.hpp"
#include "import/shell_words.hpp"
#include "json/document.hpp"

namespace hello::load::import {
namespace {

// Inside a scenario's limits, with room for the levels around a body.
constexpr json::Rules kEditable{.allows_repeats = false, .deepest = 50};
constexpr std::size_t kMostFields = 1000;

/// Repeated names become an array.
void add_field(json::Value& fields, const std::string& name, json::Value value) {
  json::Value& known = fields.member(name);
  if (known.is_array()) return known.items.push_back(std::move(value));
  fields.set(name, known.is_null() ? std::move(value) : json::array({known, std::move(value)}));
}

/// A number that is a credential is replaced by its variable, without quotes. Returns whether the value is
/// still JSON.
bool hide_credentials(json::Value& value, const std::string& name, Credentials& credentials) {
  if (value.is_string() || value.is_number()) value.text = credentials.field(name, value.text);
  bool is_json = !value.is_number() || value.text.find("${") == std::string::npos;
  for (json::Value& item : value.items) {
    is_json &= hide_credentials(item, value.is_object() ? item.name : name, credentials);
    if (item.name.find("${") != std::string::npos || item.name.find(kVariableMark) != std::string::npos)
      item.name = credentials.free_text(item.name);
  }
  return is_json;
}

/// Returns whether it became the member `json`.
bool write_json(json::Value body, Credentials& credentials, json::Value& step) {
  const bool is_json = hide_credentials(body, "", credentials);
  is_json ? step.set("json", std::move(body)) : step.set("body", json::string(body.dump()));
  return is_json;
}

/// Returns whether it became the member `form`. curl gives any data this type, so the text may be no form.
bool write_form(const std::string& text, Credentials& credentials, json::Value& step) {
  static const RE2 kEncoded(R"([^\s{}<>"]*)");
  static const RE2 kFields(R"([^&=]+=[^&]*(&[^&=]+=[^&]*)*)");
  const bool is_encoded = RE2::FullMatch(text, kEncoded);
  if (!is_encoded || !RE2::FullMatch(text, kFields) || !is_text(form_decoded(text)) ||
      split(text, '&').size() > kMostFields) {
    step.set("body",
             json::string(is_encoded ? credentials.encoded_fields(text) : credentials.free_text(text)));
    return false;
  }
  json::Value fields = json::object();
  for (std::string_view value : split(text, '&')) {
    const std::string name = form_decoded(take_until(value, '='));
    add_field(fields, name, json::string(credentials.field(name, form_decoded(value))));
  }
  step.set("form", std::move(fields));
  return true;
}

void write_multipart(const std::vector<Part>& parts, Credentials& credentials, json::Value& step) {
  json::Value fields = json::object();
  for (const Part& part : parts) {
    if (part.file.empty()) {
      add_field(fields, part.name, json::string(credentials.field(part.name, part.value)));
      continue;
    }
    json::Value file;
    file.set("file", json::string(part.file));
    if (!part.filename.empty()) file.set("filename", json::string(credentials.free_text(part.filename)));
    if (!part.content_type.empty()) file.set("content_type", json::string(part.content_type));
    add_field(fields, part.name, std::move(file));
  }
  step.set("multipart", std::move(fields));
}

}  // namespace

bool write_body(const RecordedRequest& request, Credentials& credentials, json::Value& step) {
  if (!request.body_file.empty()) step.set("body_file", json::string(request.body_file));
  if (!request.parts.empty()) write_multipart(request.parts, credentials, step);
  if (!request.body) return !request.parts.empty();

  const std::string type = to_lower(value_of(request.headers, "Content-Type"));
  if (type.find("json") != std::string::npos) {
    if (auto json = json::try_parse(*request.body, kEditable); json && json->is_structured())
      return write_json(std::move(*json), credentials, step) && type == "application/json";
  }
  constexpr std::string_view kFormType = "application/x-www-form-urlencoded";
  if (type.starts_with(kFormType)) return write_form(*request.body, credentials, step) && type == kFormType;
  step.set("body", json::string(credentials.free_text(*request.body)));
  return false;
}

}  // namespace hello::load::import
