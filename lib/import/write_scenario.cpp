#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>
#include <set>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "import/credentials.hpp"
#include "import/shell_words.hpp"
#include "json/document.hpp"
#include "json/value.hpp"
#include "workloads/scenario/limits.hpp"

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

/// A scenario sends the values of one name together.
bool keeps_its_order(const std::vector<std::string>& names) {
  std::set<std::string_view> seen;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!seen.insert(names[i]).second && names[i] != names[i - 1]) return false;
  }
  return true;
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

/// For JSON that is sent as text. It keeps its layout unless it has a variable. Empty if `text` is not JSON.
std::optional<std::string> json_text(const std::string& text, Credentials& credentials) {
  std::optional<json::Value> value = json::try_parse(text, kEditable);
  if (!value || !value->is_structured()) return std::nullopt;
  const std::string before = value->dump();
  hide_credentials(*value, "", credentials);
  return value->dump() == before ? text : value->dump();
}

/// Returns whether it became the member `form`. curl gives any data this type, so the text may be no form.
bool write_form(const std::string& text, Credentials& credentials, json::Value& step) {
  static const RE2 kEncoded(R"([^\s{}<>"]*)");
  static const RE2 kFields(R"([^&=]+=[^&]*(&[^&=]+=[^&]*)*)");
  std::vector<std::string> names;
  for (std::string_view field : split(text, '&')) names.push_back(http::form_decoded(take_until(field, '=')));
  const bool is_decodable = text.find('%') == std::string::npos || http::percent_decoded(text) != text;
  const bool is_encoded = RE2::FullMatch(text, kEncoded);
  if (!is_encoded || !RE2::FullMatch(text, kFields) || !is_text(http::form_decoded(text)) ||
      names.size() > kMostFields || !is_decodable || !keeps_its_order(names)) {
    step.set("body",
             json::string(is_encoded ? credentials.encoded_fields(text) : credentials.free_text(text)));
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

/// Gives `step` the member that sends the request's body, in the form that is easiest to edit: `json`,
/// `form`, `multipart`, `body_file` or else `body`. Returns whether that member implies the request's
/// Content-Type.
bool write_body(const RecordedRequest& request, Credentials& credentials, json::Value& step) {
  if (!request.body_file.empty()) step.set("body_file", json::string(request.body_file));
  if (!request.parts.empty()) write_multipart(request.parts, credentials, step);
  if (!request.body) return !request.parts.empty();

  const std::string type = to_lower(value_of(request.headers, "Content-Type"));
  if (type.find("json") != std::string::npos) {
    if (auto json = json::try_parse(*request.body, kEditable); json && json->is_structured())
      return write_json(std::move(*json), credentials, step) && type == "application/json";
  }
  if (const std::optional<std::string> text = json_text(*request.body, credentials)) {
    step.set("body", json::string(*text));
    return false;
  }
  constexpr std::string_view kFormType = "application/x-www-form-urlencoded";
  if (type.starts_with(kFormType)) return write_form(*request.body, credentials, step) && type == kFormType;
  step.set("body", json::string(credentials.free_text(*request.body)));
  return false;
}

constexpr std::size_t kLineWidth = 110;
/// A shorter gap is the browser's own work, not a person's pause.
constexpr Duration kShortestPause = std::chrono::milliseconds(100);

std::string pause_text(Duration pause) {
  const double seconds = to_seconds(pause);
  return seconds < 1 ? fmt::format("{:.0f}ms", std::round(seconds * 100) * 10)
                     : fmt::format("{}s", std::round(seconds * 10) / 10);
}

/// `POST /orders`, with a number if an earlier step has that name. It is made of the path as written, so that
/// it holds no credential.
std::string step_name(const std::string& method, std::string_view path, std::map<std::string, int>& uses) {
  std::string name = (method == "GET" ? "" : method + " ") + printable(http::path_of(path), 60);
  std::erase_if(name, [](char c) { return c == '$' || c == '<' || c == '>'; });
  const int use = ++uses[name];
  return use == 1 ? name : fmt::format("{} ({})", name, use);
}

/// Without `capture` and `think`, which depend on later requests.
json::Value write_step(const RecordedRequest& request, Credentials& credentials,
                       std::map<std::string, int>& name_uses) {
  const std::string path = credentials.target(request.url.target);
  json::Value body;
  const bool body_implies_type = write_body(request, credentials, body);
  json::Value step;
  step.set("name", json::string(step_name(request.method, path, name_uses)));
  if (request.method != (body.items.empty() ? "GET" : "POST"))
    step.set("method", json::string(request.method));
  step.set("path", json::string(path));
  for (const auto& [name, value] : request.headers) {
    if (body_implies_type && iequals(name, "Content-Type")) continue;
    if (const auto written = credentials.header(name, value))
      step.member("headers").set(name, json::string(*written));
  }
  for (json::Value& member : body.items) step.items.push_back(std::move(member));
  if (request.response) {
    // The headers that made the request conditional are gone.
    const int status = request.response->status == 304 ? 200 : request.response->status;
    step.member("expect").set("status", json::integer(status));
  }
  return step;
}

json::Value write_steps(const std::vector<RecordedRequest>& requests, Credentials& credentials) {
  json::Value steps = json::array();
  std::map<std::string, int> name_uses;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    credentials.begin_step(i);
    steps.items.push_back(write_step(requests[i], credentials, name_uses));
  }
  return steps;
}

/// Requests may overlap, so a pause begins when all earlier ones have ended.
void add_pauses(const std::vector<RecordedRequest>& requests, json::Value& steps) {
  Duration busy_until = requests.front().end;
  for (std::size_t i = 1; i < requests.size(); ++i) {
    if (const Duration pause = requests[i].start - busy_until; pause >= kShortestPause)
      steps.items[i - 1].set("think", json::string(pause_text(pause)));
    busy_until = std::max(busy_until, requests[i].end);
  }
}

void add_notes(Recording& recording) {
  for (const RecordedRequest& request : recording.requests) {
    const auto note_file = [&](const std::string& file) {
      if (file.empty()) return;
      recording.notes.push_back(fmt::format("{} sends the file {}, which is looked for beside the scenario.",
                                            describe(request), file));
    };
    note_file(request.body_file);
    std::vector<std::string> names;
    for (const Part& part : request.parts) {
      note_file(part.file);
      names.push_back(part.name);
    }
    if (!keeps_its_order(names))
      recording.notes.push_back(describe(request) +
                                " sends its fields in another order, since those of one name go together.");
    if (request.response && request.response->status >= 400) {
      recording.notes.push_back(fmt::format("{} got {} in the recording, so it expects that.",
                                            describe(request), request.response->status));
    }
  }
}

/// The distinct items, each with how often it came.
std::string listed(const std::vector<std::string>& items) {
  constexpr std::size_t kMostShown = 25;
  std::map<std::string, std::size_t> counts;
  for (const std::string& item : items) ++counts[item];
  std::string text;
  std::size_t shown = 0;
  for (const auto& [item, count] : counts) {
    if (++shown > kMostShown) return fmt::format("{} and {} more", text, counts.size() - kMostShown);
    text += fmt::format("{}{}{}", text.empty() ? "" : ", ", item,
                        count == 1 ? "" : fmt::format(" ({} times)", count));
  }
  return text;
}

std::string remarks(const Recording& recording, const Credentials& credentials, std::string_view command) {
  std::string text;
  const auto add_line = [&](std::string line) {
    text += printable(credentials.struck_out(std::move(line)), 4000) + "\n";
  };
  const std::size_t steps = recording.requests.size();
  add_line(fmt::format("Imported {} step{}.", steps, steps == 1 ? "" : "s"));
  if (!recording.left_out.empty()) add_line("Left out:");
  for (const auto& [reason, items] : recording.left_out)
    add_line(fmt::format("  {}: {}", reason, listed(items)));
  bool has_title = false;
  for (const Credentials::Variable& variable : credentials.variables()) {
    if (variable.environment_name.empty()) continue;
    if (!std::exchange(has_title, true)) add_line("Set these environment variables:");
    add_line(fmt::format("  {}: {}", variable.environment_name, variable.purpose));
  }
  for (const std::string& note : recording.notes) add_line(note);
  add_line(fmt::format("Look it over for other private data, and check it with: {}", command));
  return text;
}

}  // namespace

ImportedScenario write_scenario(Recording recording, std::string_view source) {
  Credentials credentials(recording);
  // A credential may appear under a harmless name before it does under its own, so a first pass finds them
  // all.
  const auto left_out = recording.left_out;
  write_steps(recording.requests, credentials);
  recording.left_out = left_out;
  json::Value steps = write_steps(recording.requests, credentials);

  std::string arguments = "--scenario=FILE ";
  for (const std::string& flag : recording.run_flags) arguments += flag + " ";
  const http::Url& url = recording.requests.front().url;
  arguments += http::Url{url.tls, url.host, url.port}.text();

  json::Value scenario;
  scenario.set("format", json::integer(1));
  scenario.set("description",
               json::string(fmt::format("From {}. Run: performance {}", printable(source), arguments)));
  if (recording.keeps_cookies) scenario.set("cookies", json::boolean(true));
  if (recording.follows_redirects) scenario.set("follow_redirects", json::boolean(true));
  for (const Credentials::Variable& variable : credentials.variables()) {
    if (variable.environment_name.empty()) {
      steps.items[variable.step].member("capture").set(variable.name, variable.capture);
    } else {
      scenario.member("variables").member(variable.name).set("env", json::string(variable.environment_name));
    }
  }
  add_pauses(recording.requests, steps);
  scenario.set("steps", std::move(steps));
  add_notes(recording);

  std::string json = scenario.laid_out(kLineWidth) + "\n";
  if (json.size() > load::scenario::kMaxScenarioSize)
    throw UsageError(fmt::format("its scenario would be past the limit of {}",
                                 format_size(load::scenario::kMaxScenarioSize)));
  return {std::move(json), remarks(recording, credentials, "performance try " + arguments)};
}

}  // namespace hello::load::import
