#include "import/write_body.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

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

/// Writes `value` as the start of `text` spells it, and takes that from `text`. Only what holds a variable
/// changes, since a signature may cover the bytes. A number that is a credential gets no quotes.
void copy_json(const json::Value& value, const std::string& name, re2::StringPiece& text,
               Credentials& credentials, std::string& out) {
  const auto copy_token = [&](const std::string& recorded, const std::string& written) {
    static const RE2 kToken(R"re(([^"\d-]*)("(?:[^"\\]|\\.)*"|[-+.\deE]+))re", RE2::Latin1);
    std::string gap;
    std::string token;
    RE2::Consume(&text, kToken, &gap, &token);
    out += gap;
    out += written == recorded ? token : token.starts_with('"') ? json::string(written).dump() : written;
  };
  if (value.is_string() || value.is_number()) copy_token(value.text, credentials.field(name, value.text));
  for (const json::Value& item : value.items) {
    const bool is_plain =
        item.name.find("${") == std::string::npos && item.name.find(kVariableMark) == std::string::npos;
    if (value.is_object()) copy_token(item.name, is_plain ? item.name : credentials.free_text(item.name));
    copy_json(item, value.is_object() ? item.name : name, text, credentials, out);
  }
}

/// Empty if `text` is not JSON.
std::optional<std::string> json_text(const std::string& text, Credentials& credentials) {
  const std::optional<json::Value> value = json::try_parse(text, kEditable);
  if (!value || !value->is_structured()) return std::nullopt;
  std::string written;
  re2::StringPiece rest(text);
  copy_json(*value, "", rest, credentials, written);
  return written.append(rest.data(), rest.size());
}

void write_text(const std::string& text, json::Value& step) {
  // A plain `body` that starts so would be taken for curl's way to name a file.
  text.starts_with('@') ? step.member("body").set("text", json::string(text))
                        : step.set("body", json::string(text));
}

/// Whether a header vouches for the body's bytes, which `form` might encode another way.
bool is_signed(const RecordedRequest& request) {
  static const RE2 kSignature("(?i)signature|digest|hmac|md5|sha-?(1|256|512)|checksum");
  return std::ranges::any_of(request.headers,
                             [](const auto& header) { return RE2::PartialMatch(header.first, kSignature); });
}

/// Returns whether it became the member `form`. curl gives any data this type, so the text may be no form.
bool write_form(const std::string& text, bool keeps_bytes, Credentials& credentials, json::Value& step) {
  static const RE2 kEncoded(R"([^\s{}<>"]*)");
  static const RE2 kFields(R"([^&=]+=[^&]*(&[^&=]+=[^&]*)*)");
  std::vector<std::string> names;
  for (std::string_view field : split(text, '&')) names.push_back(http::form_decoded(take_until(field, '=')));
  const bool is_decodable = text.find('%') == std::string::npos || http::percent_decoded(text) != text;
  const bool is_encoded = RE2::FullMatch(text, kEncoded);
  const bool has_variable_name = std::ranges::any_of(
      names, [](const std::string& name) { return name.find(kVariableMark) != std::string::npos; });
  if (keeps_bytes || has_variable_name || !is_encoded || !RE2::FullMatch(text, kFields) ||
      !is_text(http::form_decoded(text)) || names.size() > kMostFields || !is_decodable ||
      !keeps_its_order(names)) {
    write_text(is_encoded ? credentials.encoded_fields(text) : credentials.free_text(text), step);
    return false;
  }
  json::Value fields = json::object();
  for (std::string_view value : split(text, '&')) {
    const std::string name = http::form_decoded(take_until(value, '='));
    add_field(fields, name, json::string(credentials.field(name, http::form_decoded(value))));
  }
  step.set("form", std::move(fields));
  return true;
}

void write_multipart(const std::vector<Part>& parts, Credentials& credentials, json::Value& step) {
  json::Value fields = json::object();
  for (const Part& part : parts) {
    if (part.file.empty() && !part.filename && part.content_type.empty()) {
      add_field(fields, part.name, json::string(credentials.field(part.name, part.value)));
      continue;
    }
    json::Value file;
    if (part.file.empty()) {
      const std::optional<std::string> as_json = json_text(part.value, credentials);
      file.set("value", json::string(as_json ? *as_json : credentials.field(part.name, part.value)));
    } else {
      file.set("file", json::string(part.file));
    }
    if (part.filename) file.set("filename", json::string(credentials.free_text(*part.filename)));
    if (!part.content_type.empty()) file.set("content_type", json::string(part.content_type));
    add_field(fields, part.name, std::move(file));
  }
  step.set("multipart", std::move(fields));
}

}  // namespace

bool keeps_its_order(const std::vector<std::string>& names) {
  std::set<std::string_view> seen;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!seen.insert(names[i]).second && names[i] != names[i - 1]) return false;
  }
  return true;
}

bool write_body(const RecordedRequest& request, Credentials& credentials, json::Value& step) {
  if (!request.body_file.empty()) step.set("body_file", json::string(request.body_file));
  if (!request.parts.empty()) write_multipart(request.parts, credentials, step);
  if (!request.body) return !request.parts.empty();

  const std::string type = to_lower(value_of(request.headers, "Content-Type"));
  if (const std::optional<std::string> text = json_text(*request.body, credentials)) {
    // The member `json` is sent without blanks or needless escapes.
    const std::optional<json::Value> value = json::try_parse(*text, kEditable);
    const bool is_compact = type.find("json") != std::string::npos && value && value->dump() == *text;
    is_compact ? void(step.set("json", *value)) : write_text(*text, step);
    return is_compact && type == "application/json";
  }
  constexpr std::string_view kFormType = "application/x-www-form-urlencoded";
  if (type.starts_with(kFormType))
    return write_form(*request.body, is_signed(request), credentials, step) && type == kFormType;
  write_text(credentials.free_text(*request.body), step);
  return false;
}

}  // namespace hello::load::import
