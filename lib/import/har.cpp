// Reads HAR 1.2, as browsers and proxies write it.

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "import/recording.hpp"
#include "workloads/common/json_error.hpp"

namespace hello::load::import {
namespace {

using Json = nlohmann::json;

/// A value of the file, with its name for errors. A missing member reads as null.
class Member {
 public:
  Member(const Json& json, std::string path) : json_(json), path_(std::move(path)) {}

  explicit operator bool() const { return !json_.is_null(); }

  Member operator[](const std::string& name) const {
    static const Json kNull;
    expect(json_.is_object() || json_.is_null(), "an object");
    return {json_.contains(name) ? json_.at(name) : kNull, path_.empty() ? name : path_ + "." + name};
  }

  std::vector<Member> elements() const {
    expect(json_.is_array() || json_.is_null(), "a list");
    std::vector<Member> members;
    for (const Json& element : json_) members.emplace_back(element, path_);
    return members;
  }

  std::string text() const {
    expect(json_.is_string(), "text");
    return json_.get<std::string>();
  }
  std::string text_or_empty() const { return *this ? text() : ""; }

  bool is_true() const { return json_ == true; }

  double number_or_zero() const {
    expect(json_.is_number() || json_.is_null(), "a number");
    return *this ? json_.get<double>() : 0;
  }

  void expect(bool condition, std::string_view kind) const {
    if (!condition)
      throw UsageError(*this ? fmt::format("{} must be {}", path_, kind) : path_ + " is missing");
  }

 private:
  const Json& json_;
  std::string path_;
};

NameValues read_name_values(const Member& list) {
  NameValues fields;
  for (const Member& field : list.elements())
    fields.emplace_back(field["name"].text(), field["value"].text_or_empty());
  return fields;
}

void read_body(const Member& data, RecordedRequest& request) {
  const std::string type = data["mimeType"].text_or_empty();
  if (value_of(request.headers, "Content-Type").empty() && !type.empty())
    request.headers.emplace_back("Content-Type", type);
  const std::string text = data["text"].text_or_empty();
  if (!text.empty()) {
    request.body = text;
    return;
  }
  for (const Member& field : data["params"].elements()) {
    const std::string name = field["name"].text();
    const std::string value = field["value"].text_or_empty();
    const std::string file = field["fileName"].text_or_empty();
    if (type.starts_with("multipart/")) {
      request.parts.push_back({.name = name,
                               .value = file.empty() ? value : "",
                               .file = file.substr(file.find_last_of("/\\") + 1),
                               .content_type = field["contentType"].text_or_empty()});
    } else {
      // Browsers differ in whether these are decoded.
      request.body =
          fmt::format("{}{}={}", request.body ? *request.body + "&" : "",
                      form_encoded(http::percent_decoded(name)), form_encoded(http::percent_decoded(value)));
    }
  }
}

RecordedResponse read_response(const Member& json) {
  const double status = json["status"].number_or_zero();
  json["status"].expect(status < 600, "an HTTP status");
  RecordedResponse response{static_cast<int>(std::max(0.0, status)), read_name_values(json["headers"])};
  const Member content = json["content"];
  if (value_of(response.headers, "Content-Type").empty())
    response.headers.emplace_back("Content-Type", content["mimeType"].text_or_empty());
  response.body = content["text"].text_or_empty();
  if (content["encoding"].text_or_empty() == "base64")
    response.body = from_base64(response.body).value_or("");
  return response;
}

/// Chrome's tools say so, and others show only that nothing was transferred.
bool is_from_cache(const Member& entry) {
  const Member response = entry["response"];
  const Member transferred = response["_transferSize"];
  return entry["_fromCache"] ||
         (transferred && transferred.number_or_zero() == 0 && response["status"].number_or_zero() == 200 &&
          !response["_fetchedViaServiceWorker"].is_true());
}

/// Chrome can give a redirect a later start than the request that follows it.
void keep_redirects_in_order(std::vector<RecordedRequest>& requests) {
  for (std::size_t i = 1; i < requests.size(); ++i) {
    const RecordedRequest& hop = requests[i - 1];
    const std::string_view location = value_of(hop.response->headers, "Location");
    if (hop.response->status / 100 == 3 && !location.empty() && requests[i].url.text().ends_with(location))
      requests[i].start = std::max(requests[i].start, hop.start);
  }
}

void read_entry(const Member& entry, Recording& recording) {
  const Member json = entry["request"];
  const std::string url = json["url"].text();
  const std::string scheme = to_lower(url.substr(0, url.find(':')));
  json["url"].expect(scheme.size() < url.size() && scheme.find('/') == std::string::npos, "a whole URL");
  if (scheme != "http" && scheme != "https") return recording.leave_out("Not HTTP", scheme + ":");

  RecordedRequest request{json["method"].text(), http::parse_url(url), read_name_values(json["headers"])};
  const std::optional<WallTime> start = parse_rfc3339(entry["startedDateTime"].text());
  entry["startedDateTime"].expect(start.has_value(), "a time like 2030-01-31T12:00:00.000Z");
  request.start = start->time_since_epoch();
  request.end = request.start + from_seconds(std::clamp(entry["time"].number_or_zero() / 1e3, 0.0, 86400.0));
  request.resource_type = to_lower(entry["_resourceType"].text_or_empty());
  request.response = read_response(entry["response"]);
  request.response->is_from_cache = is_from_cache(entry);
  if (const Member data = json["postData"]) read_body(data, request);
  // For a form with a file in it, only the header may tell.
  const bool had_body = json["bodySize"].number_or_zero() > 0 ||
                        to_unsigned(value_of(request.headers, "Content-Length")).value_or(0) > 0;
  if (had_body && !request.body && request.parts.empty())
    return recording.leave_out("The body was not recorded", describe(request));
  recording.requests.push_back(std::move(request));
}

}  // namespace

Recording read_har(const std::string& text) {
  Recording recording{.keeps_cookies = true};
  std::istringstream input(text);
  const auto position = [&] {
    return static_cast<std::size_t>(input.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
  };
  const auto error_at = [&](std::size_t at, std::string_view cause) {
    const auto line_ends = std::ranges::count(std::string_view(text).substr(0, at > 0 ? at - 1 : 0), '\n');
    return UsageError(fmt::format("line {}: {}", line_ends + 1, cause));
  };

  // Each entry is read as the parser ends it, and then dropped. That also gives its line.
  constexpr int kEntryDepth = 3;
  std::string names[kEntryDepth];
  std::size_t entry_start = 0;
  std::size_t entries = 0;
  const auto on_event = [&](int depth, Json::parse_event_t event, Json& value) {
    if (event == Json::parse_event_t::key && depth < kEntryDepth) names[depth] = value.get<std::string>();
    if (depth != kEntryDepth || names[1] != "log" || names[2] != "entries") return true;
    if (event == Json::parse_event_t::object_start) entry_start = position();
    if (event != Json::parse_event_t::object_end) return true;
    try {
      ++entries;
      read_entry(Member(value, ""), recording);
    } catch (const UsageError& error) {
      throw error_at(entry_start, fmt::format("entry {}: {}", entries, error.what()));
    }
    return false;
  };
  try {
    std::ignore = Json::parse(input, on_event);
  } catch (const Json::exception& error) {
    throw error_at(position(), json_error_cause(error.what()));
  }
  if (entries == 0)
    throw UsageError("line 1: there is nothing in log.entries, where a HAR file has its requests");

  keep_redirects_in_order(recording.requests);
  std::ranges::stable_sort(recording.requests, {}, &RecordedRequest::start);
  return recording;
}

}  // namespace hello::load::import
