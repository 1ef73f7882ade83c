#include "import/step_body.hpp"

#include <re2/re2.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace hello::load::import {
namespace {

using OrderedJson = nlohmann::ordered_json;

// Inside a scenario's limits, with room for the levels around a body.
constexpr int kDeepestJson = 50;
constexpr std::size_t kMostFields = 1000;

/// Repeated names become an array.
void add_field(OrderedJson& fields, const std::string& name, OrderedJson value) {
  if (!fields.contains(name)) {
    fields[name] = std::move(value);
    return;
  }
  if (!fields[name].is_array()) fields[name] = OrderedJson::array({fields[name]});
  fields[name].push_back(std::move(value));
}

/// Empty unless the text is an object or an array that a scenario would send with the same meaning.
std::optional<OrderedJson> editable_json(const std::string& text) {
  // A scenario would round a longer number, and would read `${` in a member's name as a variable.
  static const RE2 kTroublesome(R"re([:,\[]\s*-?[\d.]{17,}|"[^"]*(\$\{|~shell~)[^"]*"\s*:)re");
  bool fits = true;
  const auto check = [&](int depth, OrderedJson::parse_event_t, const OrderedJson& value) {
    fits = fits && depth < kDeepestJson && (!value.is_object() || value.size() <= kMostFields);
    return fits;
  };
  OrderedJson json = OrderedJson::parse(text, check, /*allow_exceptions=*/false);
  if (!fits || !json.is_structured() || RE2::PartialMatch(text, kTroublesome)) return std::nullopt;
  return std::optional<OrderedJson>(std::in_place, std::move(json));
}

/// A number that is a credential must be sent without quotes, so its variable is added to `numbers`.
void hide_credentials(OrderedJson& json, const std::string& name, Credentials& credentials,
                      std::vector<std::string>& numbers) {
  if (json.is_string()) json = credentials.field(name, json.get<std::string>());
  if (json.is_number()) {
    const std::string written = credentials.field(name, json.dump());
    if (written.starts_with("${")) json = numbers.emplace_back(written);
  }
  if (!json.is_structured()) return;
  for (const auto& member : json.items())
    hide_credentials(member.value(), json.is_object() ? member.key() : name, credentials, numbers);
}

/// Returns whether it became the member `json`.
bool write_json(OrderedJson json, Credentials& credentials, OrderedJson& step) {
  std::vector<std::string> numbers;
  hide_credentials(json, "", credentials, numbers);
  if (numbers.empty()) {
    step["json"] = std::move(json);
    return true;
  }
  std::string text = json.dump();
  for (const std::string& variable : numbers)
    text.replace(text.find('"' + variable + '"'), variable.size() + 2, variable);
  step["body"] = text;
  return false;
}

/// Returns whether it became the member `form`. curl gives any data this type, so the text may be no form.
bool write_form(const std::string& text, Credentials& credentials, OrderedJson& step) {
  static const RE2 kEncoded(R"([^\s{}<>"]*)");
  static const RE2 kFields(R"([^&=]+=[^&]*(&[^&=]+=[^&]*)*)");
  const bool is_encoded = RE2::FullMatch(text, kEncoded);
  if (!is_encoded || !RE2::FullMatch(text, kFields) || !is_text(form_decoded(text)) ||
      split(text, '&').size() > kMostFields) {
    step["body"] = is_encoded ? credentials.encoded_fields(text) : credentials.free_text(text);
    return false;
  }
  OrderedJson fields = OrderedJson::object();
  for (std::string_view value : split(text, '&')) {
    const std::string name = form_decoded(take_until(value, '='));
    add_field(fields, name, credentials.field(name, form_decoded(value)));
  }
  step["form"] = std::move(fields);
  return true;
}

void write_multipart(const std::vector<Part>& parts, Credentials& credentials, OrderedJson& step) {
  OrderedJson fields = OrderedJson::object();
  for (const Part& part : parts) {
    if (part.file.empty()) {
      add_field(fields, part.name, credentials.field(part.name, part.value));
      continue;
    }
    OrderedJson file{{"file", part.file}};
    if (!part.filename.empty()) file["filename"] = credentials.free_text(part.filename);
    if (!part.content_type.empty()) file["content_type"] = part.content_type;
    add_field(fields, part.name, std::move(file));
  }
  step["multipart"] = std::move(fields);
}

}  // namespace

bool write_body(const RecordedRequest& request, Credentials& credentials, OrderedJson& step) {
  if (!request.body_file.empty()) step["body_file"] = request.body_file;
  if (!request.parts.empty()) write_multipart(request.parts, credentials, step);
  if (!request.body) return !request.parts.empty();

  const std::string type = to_lower(value_of(request.headers, "Content-Type"));
  if (type.find("json") != std::string::npos) {
    if (std::optional<OrderedJson> json = editable_json(*request.body))
      return write_json(std::move(*json), credentials, step) && type == "application/json";
  }
  constexpr std::string_view kFormType = "application/x-www-form-urlencoded";
  if (type.starts_with(kFormType)) return write_form(*request.body, credentials, step) && type == kFormType;
  step["body"] = credentials.free_text(*request.body);
  return false;
}

}  // namespace hello::load::import
