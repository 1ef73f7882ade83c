// Reads HAR 1.2, as browsers and proxies write it.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/iso_time.hpp"
#include "base/text.hpp"
#include "import/recording.hpp"
#include "json/document.hpp"
#include "workloads/http/decodings.hpp"

namespace hello::load::import {
namespace {

using json::Node;

/// Chrome nests the call stack that led to a request, a level for each `await`.
constexpr std::size_t kDeepestHar = 2000;

// Writers leave out what they do not know.
std::vector<Node> elements_or_none(const Node& list) {
  return list ? list.elements() : std::vector<Node>();
}

double number_or_zero(const Node& number) {
  return number ? static_cast<double>(number.number()) : 0;
}

NameValues read_name_values(const Node& list) {
  NameValues fields;
  for (const Node& field : elements_or_none(list))
    fields.emplace_back(field["name"].text(), field["value"].text_or_empty());
  return fields;
}

void read_body(const Node& data, RecordedRequest& request) {
  const std::string type = data["mimeType"].text_or_empty();
  if (value_of(request.headers, "Content-Type").empty() && !type.empty())
    request.headers.emplace_back("Content-Type", type);
  const std::string text = data["text"].text_or_empty();
  if (!text.empty()) {
    request.body = data["encoding"].text_or_empty() == "base64" ? from_base64(text).value_or(text) : text;
    return;
  }
  for (const Node& field : elements_or_none(data["params"])) {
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
      request.body = fmt::format("{}{}={}", request.body ? *request.body + "&" : "",
                                 http::form_encoded(http::percent_decoded(name)),
                                 http::form_encoded(http::percent_decoded(value)));
    }
  }
}

RecordedResponse read_response(const Node& json) {
  const double status = number_or_zero(json["status"]);
  if (status >= 600) json["status"].refuse("must be an HTTP status");
  RecordedResponse response{static_cast<int>(std::max(0.0, status)), read_name_values(json["headers"])};
  const Node content = json["content"];
  if (value_of(response.headers, "Content-Type").empty())
    response.headers.emplace_back("Content-Type", content["mimeType"].text_or_empty());
  response.body = content["text"].text_or_empty();
  if (content["encoding"].text_or_empty() == "base64")
    response.body = from_base64(response.body).value_or("");
  return response;
}

/// Chrome's tools mark a cached response. Other writers show only that nothing was transferred.
bool is_from_cache(const Node& entry) {
  const Node response = entry["response"];
  const Node transferred = response["_transferSize"];
  const std::string source = response["_serviceWorkerResponseSource"].text_or_empty();
  return entry["_fromCache"] || (!source.empty() && source != "network") ||
         (transferred && number_or_zero(transferred) == 0 && number_or_zero(response["status"]) == 200 &&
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

/// Chrome lists a request that a service worker passed on twice: as the page's, and then as the worker's,
/// which is the one that the server got.
void drop_relayed_requests(Recording& recording) {
  constexpr Duration kSlack = std::chrono::milliseconds(50);
  std::vector<RecordedRequest>& requests = recording.requests;
  std::multimap<std::string, RecordedRequest*> sent;
  for (RecordedRequest& request : requests) {
    if (!request.response->is_from_worker) sent.emplace(request.method + request.url.text(), &request);
  }
  for (RecordedRequest& relayed : requests) {
    if (!relayed.response->is_from_worker) continue;
    const auto [first, last] = sent.equal_range(relayed.method + relayed.url.text());
    const auto twin =
        std::find_if(first, last, [&](const auto& each) { return each.second->start >= relayed.start; });
    if (twin == last || twin->second->start > relayed.end + kSlack) continue;
    if (twin->second->response->body.empty()) twin->second->response->body = relayed.response->body;
    sent.erase(twin);
    recording.leave_out("Copies of what a service worker sent", describe(relayed));
    relayed.response.reset();
  }
  std::erase_if(requests, [](const RecordedRequest& request) { return !request.response; });
}

void read_entry(const Node& entry, Recording& recording) {
  const Node json = entry["request"];
  const std::string url = json["url"].text();
  const std::string scheme = to_lower(url.substr(0, url.find(':')));
  if (scheme.size() == url.size() || scheme.find('/') != std::string::npos)
    json["url"].refuse("must be a whole URL");
  if (scheme != "http" && scheme != "https") return recording.leave_out("Not HTTP", scheme + ":");

  RecordedRequest request{json["method"].text(), url_as_sent(url), read_name_values(json["headers"])};
  const std::optional<WallTime> start = parse_iso_time(entry["startedDateTime"].text());
  if (!start) entry["startedDateTime"].refuse("must be a time like 2030-01-31T12:00:00.000Z");
  request.start = start->time_since_epoch();
  request.end = request.start + from_seconds(std::clamp(number_or_zero(entry["time"]) / 1e3, 0.0, 86400.0));
  request.resource_type = to_lower(entry["_resourceType"].text_or_empty());
  request.response = read_response(entry["response"]);
  request.response->is_from_cache = is_from_cache(entry);
  request.response->is_from_worker = entry["response"]["_fetchedViaServiceWorker"].is_true();
  if (const Node data = json["postData"]) read_body(data, request);
  // For a form with a file in it, Content-Length may be the only sign that there was a body.
  const bool had_body = number_or_zero(json["bodySize"]) > 0 ||
                        to_unsigned(value_of(request.headers, "Content-Length")).value_or(0) > 0;
  if (had_body && !request.body && request.parts.empty())
    return recording.leave_out("The body was not recorded", describe(request));
  recording.requests.push_back(std::move(request));
}

}  // namespace

Recording read_har(std::string text) {
  replace_lone_surrogates(text);
  Recording recording{.keeps_cookies = true};
  bool has_entries = false;
  const json::Document document(text, {.deepest = kDeepestHar}, {"log", "entries"}, [&](const Node& entry) {
    has_entries = true;
    entry.blame([&] { read_entry(entry, recording); });
  });
  if (!has_entries)
    document.root().refuse("there is nothing in log.entries, where a HAR file has its requests");

  keep_redirects_in_order(recording.requests);
  std::ranges::stable_sort(recording.requests, {}, &RecordedRequest::start);
  drop_relayed_requests(recording);
  return recording;
}

}  // namespace hello::load::import
