// Decides which requests and headers of a recording belong in a scenario.

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "http/headers.hpp"
#include "import/recording.hpp"
#include "workloads/http/origins.hpp"
#include "workloads/scenario/limits.hpp"

namespace hello::load::import {
namespace {

/// Keeps the scenario within its limit on size.
constexpr std::size_t kLargestBody = 256 * kKiB;

std::string origin_of(const http::Url& url) {
  return to_lower(origin_text(url));
}

std::string response_type(const RecordedRequest& request) {
  return request.response ? to_lower(value_of(request.response->headers, "Content-Type")) : "";
}

bool is_static_file(const RecordedRequest& request) {
  static const RE2 kResourceType("stylesheet|script|image|font|media|manifest|texttrack");
  static const RE2 kMediaType("^(image/|font/|audio/|video/|text/css|.*(java|ecma)script|.*font-|.*/wasm)");
  static const RE2 kPath(
      R"((?i)^[^?]*\.(m?js|css|map|png|jpe?g|gif|svg|ico|webp|avif|woff2?|[ot]tf|mp[34]|webm|wasm|webmanifest)(\?|$))");
  if (request.method != "GET" || request.resource_type == "fetch" || request.resource_type == "xhr")
    return false;
  return RE2::FullMatch(request.resource_type, kResourceType) ||
         RE2::PartialMatch(response_type(request), kMediaType) ||
         RE2::PartialMatch(request.url.target, kPath);
}

/// The origin of the first page that was shown, which may come after redirects from another.
std::string page_origin(const std::vector<RecordedRequest>& requests) {
  const auto rank = [](const RecordedRequest& request) {
    const int status = request.response ? request.response->status : 200;
    if (status == 0 || (status / 100 == 3 && status != 304) || is_static_file(request)) return 2;
    return request.resource_type == "document" || response_type(request).starts_with("text/html") ? 0 : 1;
  };
  return origin_of(std::ranges::min_element(requests, {}, rank)->url);
}

/// Browsers show a binary body as if it were text, which then has other bytes.
bool has_misread_body(const RecordedRequest& request) {
  const auto is_ascii = [](unsigned char c) { return c < 0x80; };
  if (!request.body || std::ranges::all_of(*request.body, is_ascii)) return false;
  const std::optional<std::uint64_t> length = to_unsigned(value_of(request.headers, "Content-Length"));
  return length ? *length != request.body->size() : looks_misread(*request.body);
}

/// Why a request cannot be a step, or empty if it can.
std::string obstacle(const RecordedRequest& request) {
  if (!value_of(request.headers, "Upgrade").empty() ||
      response_type(request).starts_with("text/event-stream"))
    return "Streams, which have workloads of their own";
  if (request.response && request.response->status < 200) return "Blocked, cancelled or never answered";
  if (request.method == "OPTIONS" && !value_of(request.headers, "Access-Control-Request-Method").empty())
    return "The browser's CORS checks";
  if (request.response && request.response->is_from_worker && request.response->is_from_cache &&
      request.method != "GET")
    return "Answered by a service worker";
  std::string sent = request.body.value_or("");
  for (const Part& part : request.parts) sent += part.name + part.value;
  if (sent.size() > kLargestBody) return fmt::format("A body over {}", format_size(kLargestBody));
  for (const auto& [name, value] : request.headers) sent += value;
  return is_text(sent) && !has_misread_body(request) && http::is_token(request.method)
             ? ""
             : "Not text, so add it with body_file";
}

/// The first use of a cached response stays, since a new user's cache is empty.
bool repeats_from_cache(const RecordedRequest& request, const std::vector<RecordedRequest>& earlier) {
  return request.method == "GET" && request.response && request.response->is_from_cache &&
         std::ranges::any_of(earlier, [&](const RecordedRequest& other) {
           return other.method == "GET" && other.url.target == request.url.target;
         });
}

/// Whether a browser chose the headers, and not a person.
bool has_browsers_headers(const RecordedRequest& request) {
  return request.response || value_of(request.headers, "User-Agent").starts_with("Mozilla/") ||
         std::ranges::any_of(request.headers,
                             [](const auto& field) { return iequals(field.first.substr(0, 4), "sec-"); });
}

/// Whether the browser or the protocol added it, and the application is unlikely to read it.
bool is_incidental(const std::string& name, std::string_view value, const RecordedRequest& request) {
  static const RE2 kProtocols(":.*|proxy-.*|content-length|keep-alive|te|expect");
  static const RE2 kBrowsers(
      "sec-.*|connection|transfer-encoding|accept-encoding|accept-language|if-none-match|if-modified-since|"
      "if-range|pragma|priority|dnt|upgrade-insecure-requests|alt-used|traceparent|tracestate|sentry-trace|"
      "baggage");
  if (RE2::FullMatch(name, kProtocols) || !http::is_token(name) || !http::is_field_value(value)) return true;
  if (name == "host") return iequals(value, request.url.authority());
  if (!has_browsers_headers(request)) return false;
  if (RE2::FullMatch(name, kBrowsers)) return true;
  // A server's defence against forged requests reads one of these two, unless the method is a safe one.
  const bool is_safe = request.method == "GET" || request.method == "HEAD";
  const bool is_from_browser = value_of(request.headers, "User-Agent").starts_with("Mozilla/");
  if (name == "origin") return is_from_browser && is_safe;
  if (name == "referer") return is_from_browser && (is_safe || !value_of(request.headers, "Origin").empty());
  if (name == "user-agent") return is_from_browser;
  if (name == "cache-control") return value == "no-cache" || value == "max-age=0";
  return name == "accept" && value == "*/*";
}

void select_headers(RecordedRequest& request, std::set<std::string>& dropped) {
  NameValues kept;
  for (const auto& [name, value] : request.headers) {
    const std::string key = to_lower(name);
    const auto earlier =
        std::ranges::find(kept, key, [](const auto& field) { return to_lower(field.first); });
    if (is_incidental(key, value, request)) {
      if (!key.starts_with(':')) dropped.insert(key);
    } else if (earlier != kept.end()) {
      earlier->second += (key == "cookie" ? "; " : ", ") + value;
    } else {
      kept.emplace_back(name,
                        key == "accept" && value.starts_with("text/html,") && has_browsers_headers(request)
                            ? "text/html"
                            : value);
    }
  }
  if (!request.url.credentials.empty() && value_of(kept, "Authorization").empty())
    kept.emplace_back("Authorization", http::basic_authorization(request.url.credentials));
  request.headers = std::move(kept);
}

}  // namespace

void select_requests(Recording& recording, const Selection& selection) {
  if (recording.requests.empty()) throw UsageError("it has no HTTP request");
  const std::string page = page_origin(recording.requests);
  const std::string origin = selection.origin ? origin_of(*selection.origin) : page;
  const bool drops_static_files =
      !selection.keep_static_files &&
      std::ranges::any_of(recording.requests, [&](const RecordedRequest& request) {
        return origin_of(request.url) == origin && !is_static_file(request);
      });
  std::vector<RecordedRequest> kept;
  std::set<std::string> dropped_headers;
  std::string last_obstacle = "the page is on " + page;
  for (RecordedRequest& request : recording.requests) {
    if (origin_of(request.url) != origin) {
      recording.leave_out("Other origins (--origin chooses one)", origin_of(request.url));
      continue;
    }
    if (request.body)
      request.parts = read_multipart(value_of(request.headers, "Content-Type"), *request.body);
    if (!request.parts.empty()) request.body.reset();
    if (drops_static_files && is_static_file(request)) {
      recording.leave_out("Static files (--static_files keeps them)", describe(request));
    } else if (const std::string reason = obstacle(request); !reason.empty()) {
      recording.leave_out(reason, describe(request));
      last_obstacle = fmt::format("{}: {}", describe(request), reason);
    } else if (repeats_from_cache(request, kept)) {
      recording.leave_out("Repeats that the browser's cache answered", describe(request));
    } else if (kept.size() == scenario::kMaxSteps) {
      recording.leave_out(fmt::format("Past a scenario's limit of {} steps", scenario::kMaxSteps),
                          describe(request));
    } else {
      select_headers(request, dropped_headers);
      kept.push_back(std::move(request));
    }
  }
  if (kept.empty()) {
    throw UsageError(fmt::format("it has no request to {} that can be a step ({})", printable(origin),
                                 printable(last_obstacle)));
  }
  if (dropped_headers.contains("accept-encoding")) recording.run_flags.emplace("--compressed");
  for (const std::string& name : dropped_headers)
    recording.leave_out("Headers of the browser or the protocol", name);
  recording.requests = std::move(kept);
}

}  // namespace hello::load::import
