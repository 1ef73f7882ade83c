#include "handlers.hpp"

#include <fmt/format.h>

#include <set>

#include "base/text.hpp"
#include "conversions.hpp"
#include "http/url.hpp"

namespace hello::api {
namespace {

using Parameters = std::map<std::string, std::string>;

constexpr std::string_view kAny = "*";

/// The decoded segments of a path that starts with a slash. `/` has one, which is empty.
std::vector<std::string> segments_of(std::string_view path) {
  std::vector<std::string> segments;
  while (path.starts_with('/')) {
    const std::string_view segment = path.substr(1, path.find('/', 1) - 1);
    segments.push_back(http::percent_decoded(segment));
    path.remove_prefix(1 + segment.size());
  }
  return segments;
}

bool is_parameter(std::string_view segment) {
  return segment.size() > 2 && segment.starts_with('{') &&
         segment.find_first_of("{}", 1) == segment.size() - 1 && segment.ends_with('}');
}

std::vector<std::string> parse_pattern(std::string_view pattern) {
  const auto refuse = [&](std::string_view why) {
    return Error(fmt::format("the pattern '{}' {}", printable(pattern), why));
  };
  if (!pattern.starts_with('/')) throw refuse("does not start with /");
  if (pattern.find_first_of("?#") != std::string_view::npos)
    throw refuse("must be a path alone, with no query");
  std::vector<std::string> segments = segments_of(pattern);
  for (const std::string& segment : segments) {
    if (is_parameter(segment)) {
      if (std::ranges::count(segments, segment) > 1) throw refuse("has " + printable(segment) + " twice");
    } else if (segment.find_first_of("{}*") != std::string::npos &&
               (segment != kAny || &segment != &segments.back())) {
      throw refuse("may have {name} only as a whole segment, and * only as the last");
    }
  }
  return segments;
}

std::optional<Parameters> match(const std::vector<std::string>& pattern,
                                const std::vector<std::string>& path) {
  const bool takes_rest = pattern.back() == kAny;
  if (takes_rest ? path.size() < pattern.size() : path.size() != pattern.size()) return std::nullopt;
  Parameters parameters;
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (takes_rest && i + 1 >= pattern.size()) {
      parameters[std::string(kAny)].append(i >= pattern.size() ? "/" : "").append(path[i]);
    } else if (is_parameter(pattern[i]) && !path[i].empty()) {
      parameters[pattern[i].substr(1, pattern[i].size() - 2)] = path[i];
    } else if (pattern[i] != path[i]) {
      return std::nullopt;
    }
  }
  return parameters;
}

/// The server writes these itself, so a handler can pass on a response that it got from elsewhere.
bool is_set_by_server(std::string_view name) {
  return std::ranges::any_of(std::initializer_list<std::string_view>{"Content-Length", "Transfer-Encoding",
                                                                     "Connection", "Keep-Alive", "Date"},
                             [&](std::string_view own) { return iequals(name, own); });
}

/// Throws an Error unless HTTP can carry the response.
void check(const Response& response) {
  if (response.status != 0 && (response.status < 200 || response.status > 599))
    throw Error(fmt::format("its status {} is not from 200 to 599", response.status));
  for (const auto& [name, value] : response.headers) {
    if (!http::is_token(name)) throw Error(fmt::format("'{}' is not a header's name", name));
    if (!http::is_field_value(value))
      throw Error(fmt::format("its header {} holds a control character", name));
  }
}

/// Serves one event loop's requests with the handlers.
class HandlerRoute {
 public:
  HandlerRoute(const server::SharedValue<std::vector<Handlers::Entry>>& entries,
               std::shared_ptr<server::FaultInjector> faults)
      : entries_(entries), faults_(std::move(faults)) {}

  bool operator()(http::Exchange& exchange) {
    entries_.refresh();
    if (entries_.value().empty()) return false;
    const std::string_view method = exchange.request().method;
    const std::vector<std::string> path = segments_of(exchange.request().path);
    for (const Handlers::Entry& entry : entries_.value()) {
      if (entry.method != method && entry.method != kAny && (entry.method != "GET" || method != "HEAD"))
        continue;
      if (std::optional<Parameters> parameters = match(entry.pattern, path)) {
        serve(exchange, *entry.handler, std::move(*parameters));
        return true;
      }
    }
    return false;
  }

 private:
  static constexpr std::size_t kMostContentTypes = 1000;

  void serve(http::Exchange& exchange, const Handler& handler, Parameters parameters) {
    const http::Request& request = exchange.request();
    Response answer;
    try {
      answer = handler({.method = std::string(request.method),
                        .path = std::string(request.path),
                        .query = std::string(request.query),
                        .headers = to_header_list(request.headers),
                        .body = std::string(request.body),
                        .body_size = request.body.size(),
                        .path_parameters = std::move(parameters)});
      check(answer);
    } catch (const std::exception& error) {
      return exchange.refuse(500, "the handler failed: " + printable(error.what()));
    } catch (...) {
      return exchange.refuse(500, "the handler failed");
    }
    if (!exchange.reserve(answer.body.size())) return;
    fill(exchange.response(), std::move(answer));
    faults_->respond(exchange);
  }

  void fill(http::Response& response, Response answer) {
    if (answer.status != 0) response.status = answer.status;
    for (const auto& [name, value] : answer.headers) {
      if (iequals(name, "Content-Type") && content_types_.size() < kMostContentTypes) {
        response.content_type = *content_types_.emplace(trim(value)).first;
      } else if (!is_set_by_server(name)) {
        response.headers.add(name, trim(value));
      }
    }
    response.storage = std::move(answer.body);
    response.body = http::Body(response.storage);
  }

  server::SharedValue<std::vector<Handlers::Entry>>::Reader entries_;
  std::shared_ptr<server::FaultInjector> faults_;
  /// A response only refers to its content type, which a fault may replace, so the text is kept here.
  std::set<std::string> content_types_;
};

}  // namespace

void Handlers::add(std::string_view method, std::string_view pattern, Handler handler) {
  if (!http::is_token(method)) throw Error(fmt::format("'{}' is not a method", printable(method)));
  if (!handler) throw Error("the handler is empty");
  const Entry entry{std::string(http::usual_spelling(method)), parse_pattern(pattern),
                    std::make_shared<const Handler>(std::move(handler))};
  entries_.change([&](std::vector<Entry>& entries) {
    std::erase_if(entries, [&](const Entry& old) {
      return old.method == entry.method && old.pattern == entry.pattern;
    });
    entries.insert(entries.begin(), entry);
  });
}

void Handlers::attach(server::Router& router, const server::RouteContext& context) const {
  router.add_overlay({.try_serve = HandlerRoute(entries_, context.faults)});
}

}  // namespace hello::api
