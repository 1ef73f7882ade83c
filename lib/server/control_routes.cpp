#include "server/control.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <optional>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "json/document.hpp"
#include "server/local_requests.hpp"
#include "server/routes.hpp"

namespace hello::server {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr std::size_t kLongestChange = 4 * kKiB;
constexpr std::string_view kOnlyLocal =
    "/control is served only to this machine, as localhost or by address and with no proxy; to admit others, "
    "start the server with --auth_file or --tls_client_ca";

/// A member of `/control`. Its value is read as the flag of the same name is.
struct Member {
  std::string_view name;
  OrderedJson (*get)(const Behaviour&);
  void (*set)(Behaviour&, std::string_view text);
};

OrderedJson as_milliseconds(Duration lag) {
  constexpr Duration kMillisecond = std::chrono::milliseconds(1);
  if (lag % kMillisecond == Duration::zero()) return lag / kMillisecond;
  return std::chrono::duration<double, std::milli>(lag).count();
}

constexpr Member kMembers[] = {
    {"echo_request_lag", [](const Behaviour& now) { return as_milliseconds(now.lag.mean); },
     [](Behaviour& next, std::string_view text) { next.lag.mean = parse_mean_lag(text); }},
    {"echo_lag_distribution",
     [](const Behaviour& now) { return OrderedJson(format_lag_distribution(now.lag.distribution)); },
     [](Behaviour& next, std::string_view text) { next.lag.distribution = parse_lag_distribution(text); }},
    {"message_interval", [](const Behaviour& now) { return as_milliseconds(now.message_interval); },
     [](Behaviour& next, std::string_view text) { next.message_interval = parse_mean_lag(text); }},
    {"fault", [](const Behaviour& now) { return OrderedJson(format_faults(now.faults)); },
     [](Behaviour& next, std::string_view text) { next.faults = parse_faults(text); }},
};

const Member& member_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Member& member : kMembers) {
    if (member.name == name) return member;
    names.push_back(member.name);
  }
  throw UsageError(fmt::format("'{}' is not one of {}", printable(name), fmt::join(names, ", ")));
}

void apply_change(std::string_view body, Behaviour& behaviour) {
  if (body.size() > kLongestChange)
    throw UsageError(fmt::format("the body is over the limit of {}", format_size(kLongestChange)));
  constexpr std::string_view kAdvice = R"(the body must be a JSON object, like {"echo_request_lag": 50})";
  const json::Document change(body, {.advice = kAdvice});
  if (!change.root().is_object()) change.root().refuse(kAdvice);
  for (const json::Node& value : change.root().members()) {
    const Member& member = member_named(value.name());
    if (!value.value().is_string() && !value.value().is_number())
      value.refuse("give a string or a number, as for the flag");
    value.blame([&] { member.set(behaviour, value.text()); });
  }
}

/// A header's bytes that are not UTF-8 become U+FFFD.
std::string text_of(const OrderedJson& json) {
  return json.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

void respond_with_json(http::Exchange& exchange, std::string text) {
  if (!exchange.reserve(text.size())) return;
  http::Response& response = exchange.response();
  response.content_type = "application/json";
  response.headers.add("X-Content-Type-Options", "nosniff");
  response.headers.add("Cache-Control", "no-store");
  response.storage = std::move(text) + '\n';
  response.body = http::Body(response.storage);
  exchange.respond();
}

void serve_behaviour(http::Exchange& exchange, Control& control) {
  if (exchange.request().method == "PUT") {
    try {
      control.change([&](Behaviour& behaviour) { apply_change(exchange.request().body, behaviour); });
    } catch (const UsageError& error) {
      return exchange.refuse(400, error.what());
    }
  }
  const Behaviour behaviour = control.behaviour();
  OrderedJson members;
  for (const Member& member : kMembers) members[std::string(member.name)] = member.get(behaviour);
  respond_with_json(exchange, text_of(members));
}

/// The body if it is UTF-8. Where the list cut it in the middle of a character, that character is left out.
std::optional<std::string_view> body_as_text(const LoggedRequest& request) {
  std::string_view body = request.body;
  const int most_dropped = body.size() < request.body_size ? 3 : 0;
  for (int dropped = 0; !is_utf8(body); ++dropped) {
    if (dropped == most_dropped) return std::nullopt;
    body.remove_suffix(1);
  }
  return body;
}

OrderedJson describe(const LoggedRequest& request) {
  std::map<std::string, std::string> headers;
  for (const auto [name, value] : request.headers) {
    const auto [field, is_first] = headers.try_emplace(to_lower(name), value);
    // HTTP/2 clients send each cookie as a field of its own.
    if (!is_first) field->second.append(field->first == "cookie" ? "; " : ", ").append(value);
  }
  const std::optional<std::string_view> text = body_as_text(request);
  return {{"received_at", format_rfc3339(request.received_at)},
          {"peer", request.peer},
          {"method", request.method},
          {"path", request.path},
          {"query", request.query},
          {"headers", headers},
          {text ? "body" : "body_base64", text ? std::string(*text) : to_base64(request.body)},
          {"body_size", request.body_size}};
}

void serve_requests(http::Exchange& exchange, Control& control) {
  RequestLog& log = control.requests();
  if (exchange.request().method == "DELETE") {
    log.clear();
    exchange.response().status = 204;
    return exchange.respond();
  }
  const RequestLog::Contents contents = log.contents();
  std::string text = fmt::format(R"({{"total":{},"requests":[)", contents.total);
  for (const auto& request : contents.requests)
    text.append(request == contents.requests.front() ? "\n" : ",\n").append(text_of(describe(*request)));
  respond_with_json(exchange, std::move(text) + "]}");
}

}  // namespace

// Only PUT and DELETE change anything. A browser sends neither to another origin without CORS headers, which
// these routes never give.
void add_control_routes(Router& router, const RouteContext& context) {
  if (context.settings.controlled != Controlled::kOverHttp) return;
  const auto add = [&](const char* path, std::string_view changing_method,
                       void (*serve)(http::Exchange&, Control&)) {
    router.add({.path = path,
                .methods = {"GET", changing_method},
                .is_monitoring = true,
                .serve = [context, serve](http::Exchange& exchange) {
                  if (context.settings.is_guarded() || is_local_request(exchange))
                    return serve(exchange, *context.control);
                  exchange.refuse(403, kOnlyLocal);
                }});
  };
  add("/control", "PUT", serve_behaviour);
  add("/control/requests", "DELETE", serve_requests);
}

}  // namespace hello::server
