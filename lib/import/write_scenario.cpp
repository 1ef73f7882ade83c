#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "import/credentials.hpp"
#include "import/shell_words.hpp"
#include "import/write_body.hpp"
#include "json/value.hpp"
#include "workloads/scenario/limits.hpp"

namespace hello::load::import {
namespace {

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

std::string advice_for(const Recording& recording, const Credentials& credentials, std::string_view command) {
  std::string text;
  const auto add_line = [&](std::string line) {
    text += printable(credentials.struck_out(std::move(line)), 4000) + "\n";
  };
  const std::size_t steps = recording.requests.size();
  add_line(fmt::format("Imported {} step{}.", steps, steps == 1 ? "" : "s"));
  if (!recording.left_out.empty()) add_line("Left out:");
  for (const auto& [reason, items] : recording.left_out)
    add_line(fmt::format("  {}: {}", reason, listed(items)));
  std::set<std::string> named;
  for (const Credentials::Variable& variable : credentials.variables()) {
    if (variable.environment_name.empty() || !named.insert(variable.environment_name).second) continue;
    if (named.size() == 1) add_line("Set these environment variables:");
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
  if (recording.keeps_cookies) scenario.set("cookies", json::string("round"));
  if (recording.follows_redirects) scenario.set("follow_redirects", json::boolean(true));
  for (const Credentials::Variable& variable : credentials.variables()) {
    if (variable.environment_name.empty()) {
      steps.items[variable.step].member("capture").set(variable.name, variable.capture);
    } else {
      json::Value& written = scenario.member("variables").member(variable.name);
      written.set("env", json::string(variable.environment_name));
      if (!variable.is_escaped) written.set("escape", json::boolean(false));
    }
  }
  add_pauses(recording.requests, steps);
  scenario.set("steps", std::move(steps));
  add_notes(recording);

  std::string json = scenario.laid_out(kLineWidth) + "\n";
  if (json.find(kVariableMark) != std::string::npos)
    throw UsageError("a variable cannot be the method, or name a file, a header or a part; write its value");
  if (json.size() > load::scenario::kMaxScenarioSize)
    throw UsageError(fmt::format("its scenario would be past the limit of {}",
                                 format_size(load::scenario::kMaxScenarioSize)));
  return {std::move(json), advice_for(recording, credentials, "performance try " + arguments)};
}

}  // namespace hello::load::import
