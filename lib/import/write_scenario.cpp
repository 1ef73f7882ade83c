#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "import/step_body.hpp"
#include "workloads/scenario/limits.hpp"

namespace hello::load::import {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr std::size_t kLineWidth = 110;
/// A shorter gap is the browser's own work, not a person's pause.
constexpr Duration kShortestPause = std::chrono::milliseconds(100);

std::string compact(const OrderedJson& value) {
  return value.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

/// JSON as people write it: a value stays on one line if it fits into `room` columns.
std::string laid_out(const OrderedJson& value, std::size_t indent, std::size_t room) {
  if (!value.is_structured() || value.empty()) return compact(value);
  const bool fits = compact(value).size() * 11 / 10 <= room;
  const std::string line_start = "\n" + std::string(indent + 2, ' ');
  std::string text;
  for (const auto& member : value.items()) {
    const std::string name = value.is_object() ? compact(member.key()) + ": " : "";
    const std::size_t left = kLineWidth - std::min(kLineWidth, indent + 2 + name.size());
    text += fmt::format("{}{}{}{}", text.empty() ? "" : ",",
                        !fits          ? line_start
                        : text.empty() ? ""
                                       : " ",
                        name, laid_out(member.value(), indent + 2, fits ? SIZE_MAX : left));
  }
  if (!fits) text += "\n" + std::string(indent, ' ');
  return value.is_object() ? "{" + text + "}" : "[" + text + "]";
}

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
OrderedJson write_step(const RecordedRequest& request, Credentials& credentials,
                       std::map<std::string, int>& name_uses) {
  const std::string path = credentials.target(request.url.target);
  OrderedJson body = OrderedJson::object();
  const bool body_implies_type = write_body(request, credentials, body);
  OrderedJson step{{"name", step_name(request.method, path, name_uses)}};
  if (request.method != (body.empty() ? "GET" : "POST")) step["method"] = request.method;
  step["path"] = path;
  for (const auto& [name, value] : request.headers) {
    if (body_implies_type && iequals(name, "Content-Type")) continue;
    if (const auto written = credentials.header(name, value)) step["headers"][name] = *written;
  }
  step.update(body);
  // The headers that made the request conditional are gone.
  if (request.response)
    step["expect"]["status"] = request.response->status == 304 ? 200 : request.response->status;
  return step;
}

OrderedJson write_steps(const std::vector<RecordedRequest>& requests, Credentials& credentials) {
  OrderedJson steps = OrderedJson::array();
  std::map<std::string, int> name_uses;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    credentials.begin_step(i);
    steps.push_back(write_step(requests[i], credentials, name_uses));
  }
  return steps;
}

/// Requests may overlap, so a pause begins when all earlier ones have ended.
void add_pauses(const std::vector<RecordedRequest>& requests, OrderedJson& steps) {
  Duration busy_until = requests.front().end;
  for (std::size_t i = 1; i < requests.size(); ++i) {
    if (const Duration pause = requests[i].start - busy_until; pause >= kShortestPause)
      steps[i - 1]["think"] = pause_text(pause);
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
    for (const Part& part : request.parts) note_file(part.file);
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
  OrderedJson steps = write_steps(recording.requests, credentials);

  std::string arguments = "--scenario=FILE ";
  for (const std::string& flag : recording.run_flags) arguments += flag + " ";
  const http::Url& url = recording.requests.front().url;
  arguments += http::Url{url.tls, url.host, url.port}.text();

  OrderedJson scenario{
      {"format", 1},
      {"description", fmt::format("From {}. Run: performance {}", printable(source), arguments)}};
  if (recording.keeps_cookies) scenario["cookies"] = true;
  if (recording.follows_redirects) scenario["follow_redirects"] = true;
  for (const Credentials::Variable& variable : credentials.variables()) {
    if (variable.environment_name.empty()) {
      steps[variable.step]["capture"][variable.name][variable.capture_kind] = variable.capture_place;
    } else {
      scenario["variables"][variable.name] = {{"env", variable.environment_name}, {"secret", true}};
    }
  }
  add_pauses(recording.requests, steps);
  scenario["steps"] = std::move(steps);
  add_notes(recording);

  std::string json = laid_out(scenario, 0, 0) + "\n";
  if (json.size() > load::scenario::kMaxScenarioSize)
    throw UsageError(fmt::format("its scenario would be past the limit of {}",
                                 format_size(load::scenario::kMaxScenarioSize)));
  return {std::move(json), remarks(recording, credentials, "performance try " + arguments)};
}

}  // namespace hello::load::import
